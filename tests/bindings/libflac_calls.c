/*
 * Drives libFLAC's encoder as the words on the command line say, and prints all that a program can
 * observe but the sizes of frames. libflac.py compares the lines with and without with-cuflac.
 * The stream goes to out.flac, and its audio to out.raw.
 */
#include <FLAC/all.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALL(name, ...) FLAC__stream_encoder_##name(encoder, ##__VA_ARGS__)
#define SHOW(name, ...) show(#name, (long long)CALL(name, ##__VA_ARGS__))

static char **words;
static FLAC__StreamEncoder *encoder;
static FILE *file;
static long frames, writes, samples_written;
static int is_ending, is_ogg;

/* The N of the word "name=N", or 1 for the word "name". */
static long word(const char *name, long otherwise)
{
    size_t size = strlen(name);
    for (char **at = words; *at; at++)
        if (strncmp(*at, name, size) == 0 && (!(*at)[size] || (*at)[size] == '='))
            return (*at)[size] ? strtol(*at + size + 1, NULL, 10) : 1;
    return otherwise;
}

static void show(const char *name, long long value)
{
    printf("%s: %lld, state %d %s\n", name, value, CALL(get_state),
           CALL(get_resolved_state_string));
}

static FLAC__StreamEncoderWriteStatus on_write(const FLAC__StreamEncoder *from,
                                               const FLAC__byte data[], size_t size,
                                               uint32_t samples, uint32_t frame, void *user)
{
    if (from != encoder || user != &file || ++writes == word("failing_write", 0))
        return FLAC__STREAM_ENCODER_WRITE_STATUS_FATAL_ERROR;
    frames += samples > 0;
    samples_written += samples;
    int is_tags = (*data & 0x7F) == FLAC__METADATA_TYPE_VORBIS_COMMENT;
    if (word("num_threads", 1) > 1) /* libFLAC's threads give the number of a later frame */
        frame = 0;
    if (!is_ogg && samples)
        printf("frame %u of %u samples\n", frame, samples);
    else if (!is_ogg)
        printf("write %zu\n", is_tags && !frames ? 0 : size);
    return fwrite(data, 1, size, file) != size;
}

static FLAC__StreamEncoderReadStatus on_read(const FLAC__StreamEncoder *from, FLAC__byte data[],
                                             size_t *size, void *user)
{
    (void)from, (void)user;
    *size = fread(data, 1, *size, file);
    return FLAC__STREAM_ENCODER_READ_STATUS_CONTINUE;
}

static FLAC__StreamEncoderSeekStatus on_seek(const FLAC__StreamEncoder *from, FLAC__uint64 offset,
                                             void *user)
{
    (void)from, (void)user;
    if (is_ending && !is_ogg && offset < 42 + (FLAC__uint64)word("prefix", 0))
        printf("seek %d\n", (int)offset);
    long status = word("seek_status", 0);
    return (FLAC__StreamEncoderSeekStatus)(status ? status : fseek(file, (long)offset, SEEK_SET));
}

static FLAC__StreamEncoderTellStatus on_tell(const FLAC__StreamEncoder *from, FLAC__uint64 *offset,
                                             void *user)
{
    (void)from, (void)user;
    *offset = (FLAC__uint64)ftell(file);
    return (FLAC__StreamEncoderTellStatus)word("tell_status", 0);
}

static void on_metadata(const FLAC__StreamEncoder *from, const FLAC__StreamMetadata *block,
                        void *user)
{
    (void)from, (void)user;
    const FLAC__StreamMetadata_StreamInfo *info = &block->data.stream_info;
    printf("block %d %d %u: %u %u %u %u %u %lld, sized %d, MD5 ", block->type, block->is_last,
           block->length, info->min_blocksize, info->max_blocksize, info->sample_rate,
           info->channels, info->bits_per_sample, (long long)info->total_samples,
           info->min_framesize > 0 && info->min_framesize <= info->max_framesize);
    for (int i = 0; i < 16; i++)
        printf("%02x", info->md5sum[i]);
    puts("");
}

static void on_progress(const FLAC__StreamEncoder *from, FLAC__uint64 bytes, FLAC__uint64 samples,
                        uint32_t done, uint32_t estimate, void *user)
{
    if (!is_ogg && samples > CALL(get_blocksize)) /* libFLAC counts its first frame twice */
        printf("progress %d %lld %u %u\n", from == encoder && user == &file && bytes > 42,
               (long long)samples, done, estimate);
}

static void make_metadata(FLAC__StreamMetadata *blocks[7], FLAC__uint64 samples)
{
    static const FLAC__MetadataType types[] = {
        FLAC__METADATA_TYPE_APPLICATION, FLAC__METADATA_TYPE_VORBIS_COMMENT,
        FLAC__METADATA_TYPE_PICTURE,     FLAC__METADATA_TYPE_CUESHEET,
        FLAC__METADATA_TYPE_PADDING,     (FLAC__MetadataType)99,
        FLAC__METADATA_TYPE_SEEKTABLE};
    static FLAC__byte picture[70000];
    for (int i = 0; i < 7; i++)
        blocks[i] = FLAC__metadata_object_new(types[i]);
    FLAC__StreamMetadata_VorbisComment_Entry tag;
    FLAC__metadata_object_vorbiscomment_entry_from_name_value_pair(&tag, "TITLE", "Étude");
    FLAC__metadata_object_vorbiscomment_append_comment(blocks[1], tag, false);
    FLAC__metadata_object_picture_set_data(blocks[2], picture, sizeof picture, true);
    FLAC__metadata_object_cuesheet_insert_blank_track(blocks[3], 0);
    blocks[3]->data.cue_sheet.tracks[0].number = 255;
    blocks[4]->length = 100;
    FLAC__metadata_object_seektable_template_append_spaced_points(blocks[6], 20, samples);
    FLAC__metadata_object_seektable_template_append_placeholders(blocks[6], 1);
}

static void configure(void)
{
#define SET(name)                                                                                  \
    if (word(#name, -1) >= 0)                                                                      \
        SHOW(set_##name, (uint32_t)word(#name, 0));
#define SET_AND_GET(name) SET(name) SHOW(get_##name);
    /* clang-format off */
    SET(compression_level) SET(ogg_serial_number)
    SET_AND_GET(verify) SET_AND_GET(streamable_subset) SET_AND_GET(channels)
    SET_AND_GET(bits_per_sample) SET_AND_GET(sample_rate) SET_AND_GET(total_samples_estimate)
    SET_AND_GET(blocksize) SET_AND_GET(do_mid_side_stereo) SET_AND_GET(loose_mid_side_stereo)
    SET_AND_GET(max_lpc_order) SET_AND_GET(qlp_coeff_precision) SET_AND_GET(do_escape_coding)
    SET_AND_GET(do_qlp_coeff_prec_search) SET_AND_GET(do_exhaustive_model_search)
    SET_AND_GET(min_residual_partition_order) SET_AND_GET(max_residual_partition_order)
    SET_AND_GET(rice_parameter_search_dist) SET_AND_GET(limit_min_bitrate)
#ifdef FLAC__STREAM_ENCODER_SET_NUM_THREADS_OK
    SET_AND_GET(num_threads)
#endif
    if (word("apodization", 0))
        SHOW(set_apodization, "hann");
    /* clang-format on */
}

static void init(void)
{
    const char *path = word("bad_path", 0) ? "missing/out.flac" : "out.flac";
    if (word("by_name", 0)) {
        is_ogg ? SHOW(init_ogg_file, path, on_progress, &file)
               : SHOW(init_file, path, on_progress, &file);
        return;
    }
    file = fopen(path, "w+b");
    fseek(file, word("prefix", 0), SEEK_SET);
    FLAC__StreamEncoderSeekCallback seek = word("no_seek", 0) ? NULL : on_seek;
    FLAC__StreamEncoderTellCallback tell = word("no_tell", 0) ? NULL : on_tell;
    if (word("by_handle", 0)) {
        is_ogg ? SHOW(init_ogg_FILE, file, on_progress, &file)
               : SHOW(init_FILE, file, on_progress, &file);
        file = NULL;
    } else {
        is_ogg ? SHOW(init_ogg_stream, on_read, on_write, seek, tell, on_metadata, &file)
               : SHOW(init_stream, on_write, seek, tell, on_metadata, &file);
    }
}

/* As a daemon does. */
static void go_on_in_a_child(void)
{
    int status;
    fflush(NULL);
    if (fork() > 0)
        _exit(wait(&status) < 0 || status != 0);
}

static void *ask_for_ever(void *unused)
{
    for (;;)
        CALL(get_state);
    return unused;
}

/* A child that finds a lock held is ended by the alarm. */
static void fork_beside_a_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, ask_for_ever, NULL);
    int status = 0;
    for (int i = 0; i < 100 && status == 0; i++) {
        if (fork() == 0) {
            alarm(20);
            _exit(CALL(get_state) != FLAC__STREAM_ENCODER_UNINITIALIZED);
        }
        wait(&status);
    }
    _exit(status != 0);
}

static void process(long samples)
{
    static FLAC__int32 interleaved[8 << 14], planar[8][1 << 14];
    const FLAC__int32 *planes[8];
    uint32_t channels = CALL(get_channels), depth = CALL(get_bits_per_sample), noise = 1;
    long step = word("step", 1024), stray = word("stray", -1);
    FILE *raw = fopen("out.raw", "wb");
    FLAC__bool ok = true;
    for (long first = 0; ok && first < samples; first += step) {
        uint32_t count = (uint32_t)(samples - first < step ? samples - first : step);
        for (uint32_t i = 0; i < count * channels; i++) {
            uint32_t channel = i % channels;
            long at = first + i / channels;
            noise = noise * 1664525 + 1013904223;
            double value = sin((double)at / (9 + channel)) * 0.4 + noise / 1e12;
            interleaved[i] = (FLAC__int32)ldexp(at == stray ? 1 : value, (int)depth - 1);
            planar[channel][i / channels] = interleaved[i];
            planes[channel] = planar[channel];
            fwrite(&interleaved[i], (depth + 7) / 8, 1, raw);
        }
        ok = word("planar", 0) ? CALL(process, planes, count)
                               : CALL(process_interleaved, interleaved, count);
        if (!word("late_frames", 0) || !ok)
            show("process", ok);
        if (first == word("fork_at", -1))
            go_on_in_a_child();
    }
    fclose(raw);
}

static void encode(void)
{
    FLAC__StreamMetadata *blocks[7];
    long samples = word("samples", 30000);
    make_metadata(blocks, (FLAC__uint64)samples + !samples);
    configure();
    if (word("metadata", 0))
        SHOW(set_metadata, blocks, is_ogg ? 6 : 7);
    frames = is_ending = 0;
    init();
    if (CALL(get_state) == FLAC__STREAM_ENCODER_OK) {
        configure();
        SHOW(init_stream, on_write, NULL, NULL, NULL, NULL);
        process(samples);
    }
    is_ending = 1;
    if (word("abandon", 0))
        FLAC__stream_encoder_delete(encoder);
    else
        SHOW(finish), SHOW(finish), SHOW(get_blocksize), SHOW(get_verify_decoder_state);
    for (uint32_t i = 0; word("metadata", 0) && i < blocks[6]->data.seek_table.num_points; i++)
        printf("point %lld\n", (long long)blocks[6]->data.seek_table.points[i].sample_number);
    if (word("count_samples", 0))
        printf("%ld samples were written\n", samples_written);
    for (int i = 0; i < 7; i++)
        FLAC__metadata_object_delete(blocks[i]);
    if (file)
        fclose(file);
}

int main(int count, char **arguments)
{
    words = arguments + (count > 0);
    is_ogg = word("ogg", 0) != 0;
    encoder = FLAC__stream_encoder_new();
    if (word("busy_forks", 0))
        fork_beside_a_thread();
    for (long i = 0; i < word("streams", 1); i++)
        encode();
    if (!word("abandon", 0))
        FLAC__stream_encoder_delete(encoder);
    return 0;
}
