/*
 * Times the streaming encoder beside libFLAC's, both at level 8 and from memory to nowhere.
 *
 *     tests/bench/push FILE.wav [auto|cuda|cpu]
 */
#include "cuflac.h"

#include <FLAC/stream_encoder.h>
#include <pthread.h>
#include <sndfile.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    LEVEL = 8,
    RUNS = 3,
    STREAMS = 64,
    STREAM_PUSH = 4096,
    STREAM_SECONDS = 60, /* at most, in each of the many streams */
    LIVE_PUSH = 64
};

/* One stream to encode. */
struct job {
    const int32_t *audio;
    size_t samples, push;
    uint32_t channels, depth, rate;
    cuflac_context *context; /* null for libFLAC */
    bool verify;
};

static void require(bool condition, const char *cause)
{
    if (!condition) {
        fprintf(stderr, "push: %s\n", cause);
        exit(1);
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double percentile(double *times, size_t count, size_t percent)
{
    qsort(times, count, sizeof *times, compare_times);
    return times[(count - 1) * percent / 100];
}

static size_t push_size(const struct job *job, size_t at)
{
    return job->push < job->samples - at ? job->push : job->samples - at;
}

static int32_t count_frames(void *user, const uint8_t *data, size_t size, int32_t kind,
                            uint32_t samples)
{
    (void)data, (void)size, (void)samples;
    *(size_t *)user += kind == CUFLAC_DATA_FRAME;
    return 0;
}

/* With `live_times`, runs live and notes the time of each push that gave a frame. Counts those. */
static size_t run_cuflac(const struct job *job, double *live_times)
{
    size_t frames = 0, timed = 0;
    cuflac_encoder *encoder;
    bool failed = cuflac_encoder_new(job->context, &encoder) ||
                  cuflac_encoder_set(encoder, CUFLAC_CHANNELS, job->channels) ||
                  cuflac_encoder_set(encoder, CUFLAC_BITS_PER_SAMPLE, job->depth) ||
                  cuflac_encoder_set(encoder, CUFLAC_SAMPLE_RATE, job->rate) ||
                  cuflac_encoder_set(encoder, CUFLAC_TOTAL_SAMPLES, (int64_t)job->samples) ||
                  cuflac_encoder_set(encoder, CUFLAC_LEVEL, LEVEL) ||
                  cuflac_encoder_set(encoder, CUFLAC_VERIFY, job->verify) ||
                  cuflac_encoder_set(encoder, CUFLAC_LIVE, live_times != NULL) ||
                  cuflac_encoder_start(encoder, count_frames, NULL, NULL, &frames);
    for (size_t at = 0; !failed && at < job->samples; at += job->push) {
        size_t before = frames;
        double start = live_times ? now() : 0;
        failed = cuflac_encoder_push(encoder, job->audio + at * job->channels, CUFLAC_S32,
                                     push_size(job, at));
        if (live_times && frames > before)
            live_times[timed++] = now() - start;
    }
    failed = failed || cuflac_encoder_finish(encoder);
    require(!failed, cuflac_encoder_message(encoder));
    cuflac_encoder_free(encoder);
    return timed;
}

static FLAC__StreamEncoderWriteStatus discard(const FLAC__StreamEncoder *encoder,
                                              const FLAC__byte data[], size_t size,
                                              uint32_t samples, uint32_t frame, void *user)
{
    (void)encoder, (void)data, (void)size, (void)samples, (void)frame, (void)user;
    return FLAC__STREAM_ENCODER_WRITE_STATUS_OK;
}

static void run_libflac(const struct job *job)
{
    FLAC__StreamEncoder *encoder = FLAC__stream_encoder_new();
    bool ok = encoder && FLAC__stream_encoder_set_channels(encoder, job->channels) &&
              FLAC__stream_encoder_set_bits_per_sample(encoder, job->depth) &&
              FLAC__stream_encoder_set_sample_rate(encoder, job->rate) &&
              FLAC__stream_encoder_set_compression_level(encoder, LEVEL) &&
              FLAC__stream_encoder_set_verify(encoder, job->verify) &&
              FLAC__stream_encoder_init_stream(encoder, discard, NULL, NULL, NULL, NULL) ==
                  FLAC__STREAM_ENCODER_INIT_STATUS_OK;
    for (size_t at = 0; ok && at < job->samples; at += job->push)
        ok = FLAC__stream_encoder_process_interleaved(encoder, job->audio + at * job->channels,
                                                      (uint32_t)push_size(job, at));
    require(ok && FLAC__stream_encoder_finish(encoder), "libFLAC failed");
    FLAC__stream_encoder_delete(encoder);
}

static void *run_job(void *argument)
{
    const struct job *job = argument;
    if (job->context)
        run_cuflac(job, NULL);
    else
        run_libflac(job);
    return NULL;
}

/* The median speed of `streams` copies of the job at once, in MB of PCM a second. */
static double speed(struct job *job, size_t streams)
{
    double times[RUNS];
    for (size_t run = 0; run < RUNS; run++) {
        pthread_t threads[STREAMS];
        double start = now();
        for (size_t i = 0; i < streams; i++)
            require(pthread_create(&threads[i], NULL, run_job, job) == 0, "no thread");
        for (size_t i = 0; i < streams; i++)
            pthread_join(threads[i], NULL);
        times[run] = now() - start;
    }
    size_t bytes = streams * job->samples * job->channels * (job->depth / 8);
    return (double)bytes / percentile(times, RUNS, 50) * 1e-6;
}

static void print_row(struct job job, cuflac_context *context, size_t streams)
{
    printf("| %zu | %zu |", streams, job.push);
    for (int verify = 0; verify < 2; verify++) {
        job.verify = verify;
        job.context = context;
        double ours = speed(&job, streams);
        job.context = NULL;
        double theirs = speed(&job, streams);
        printf(" %.0f | %.0f | %.1f |", ours, theirs, ours / theirs);
    }
    printf("\n");
    fflush(stdout);
}

static void print_live(struct job job, cuflac_context *context)
{
    job.context = context;
    job.verify = true;
    job.push = LIVE_PUSH;
    double *times = calloc(job.samples / LIVE_PUSH + 1, sizeof *times);
    require(times, "out of memory");
    size_t count = run_cuflac(&job, times);
    require(count > 0, "the file is shorter than a block");
    printf("\nLive and verified, the %zu pushes that complete a block: median %.3f ms, "
           "99th percentile %.3f ms\n",
           count, percentile(times, count, 50) * 1e3, percentile(times, count, 99) * 1e3);
    free(times);
}

static int32_t *read_audio(const char *path, struct job *job)
{
    SF_INFO info = {0};
    SNDFILE *file = sf_open(path, SFM_READ, &info);
    require(file, sf_strerror(NULL));
    int coding = info.format & SF_FORMAT_SUBMASK;
    require(coding == SF_FORMAT_PCM_16 || coding == SF_FORMAT_PCM_24, "not 16- or 24-bit PCM");
    *job = (struct job){.samples = (size_t)info.frames,
                        .channels = (uint32_t)info.channels,
                        .depth = coding == SF_FORMAT_PCM_16 ? 16 : 24,
                        .rate = (uint32_t)info.samplerate};
    int32_t *audio = calloc(job->samples * job->channels + 1, sizeof *audio);
    require(audio && sf_readf_int(file, audio, info.frames) == info.frames, "cannot read it all");
    sf_close(file);
    for (size_t i = 0; i < job->samples * job->channels; i++)
        audio[i] >>= 32 - (int)job->depth;
    return audio;
}

int main(int argc, char **argv)
{
    static const char *const backends[] = {[CUFLAC_BACKEND_AUTO] = "auto",
                                           [CUFLAC_BACKEND_CUDA] = "cuda",
                                           [CUFLAC_BACKEND_CPU] = "cpu"};
    int32_t backend = 0;
    while (argc == 3 && backend <= CUFLAC_BACKEND_CPU && strcmp(argv[2], backends[backend]) != 0)
        backend++;
    require((argc == 2 || argc == 3) && backend <= CUFLAC_BACKEND_CPU,
            "usage: push FILE.wav [auto|cuda|cpu]");

    struct job job;
    int32_t *audio = read_audio(argv[1], &job);
    job.audio = audio;
    cuflac_context *context;
    bool failed = cuflac_context_new(&context) ||
                  cuflac_context_set(context, CUFLAC_CONTEXT_BACKEND, backend) ||
                  cuflac_context_start(context);
    require(!failed, cuflac_context_message(context));

    printf("MB of PCM a second, median of %d. Back end %s, %d cores, libFLAC %s.\n\n", RUNS,
           backends[backend], cuflac_cpu_cores(), FLAC__VERSION_STRING);
    printf("| streams | push | cuflac | libFLAC | ratio | cuflac, verified | libFLAC, verified "
           "| ratio |\n|---|---|---|---|---|---|---|---|\n");
    for (job.push = 64; job.push <= 65536; job.push *= 4)
        print_row(job, context, 1);
    struct job one_of_many = job;
    one_of_many.push = STREAM_PUSH;
    if (one_of_many.samples > (size_t)STREAM_SECONDS * job.rate)
        one_of_many.samples = (size_t)STREAM_SECONDS * job.rate;
    print_row(one_of_many, context, STREAMS);
    print_live(job, context);
    cuflac_context_free(context);
    free(audio);
    return 0;
}
