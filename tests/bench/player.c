/*
 * Measures what a player asks of the decoder, beside libFLAC: seeks, tags, a slow link and whole
 * files. The audio is repeated to five minutes. Times are CPU time, of all threads together.
 *
 *     tests/bench/player FILE.wav
 */
#include "cuflac.h"

#include <FLAC/metadata.h>
#include <FLAC/stream_decoder.h>
#include <fcntl.h>
#include <sndfile.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    SECONDS = 300,
    PERIOD = 1024, /* samples in a player's read */
    SEEKS = 1000,
    OPENS = 2000,
    WHOLE_RUNS = 5,
    COVER_BYTES = 731000,
    LINK_BYTES_A_SECOND = 2000000 / 8,
    DAMAGED_PLACES = 20
};

struct variant {
    const char *name;
    bool has_cover, has_no_length, is_damaged, is_ogg;
};

/* A file that counts the bytes which are read from it. */
struct file {
    char path[32];
    int descriptor;
    uint64_t size, offset, bytes;
    uint64_t samples; /* that libFLAC has given */
};

static SF_INFO info;
static size_t length;
static int32_t *audio;
static float period[8 * PERIOD];

static void require(bool condition, const char *cause)
{
    if (!condition) {
        fprintf(stderr, "player: %s\n", cause);
        exit(1);
    }
}

static double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* ---- The files ---- */

static int32_t write_file(void *user, const uint8_t *data, size_t size, int32_t kind,
                          uint32_t samples)
{
    (void)kind, (void)samples;
    struct file *file = user;
    file->offset += size;
    return pwrite(file->descriptor, data, size, (off_t)(file->offset - size)) != (ssize_t)size;
}

static int32_t read_file(void *user, uint8_t *data, size_t size, size_t *count)
{
    struct file *file = user;
    ssize_t got = pread(file->descriptor, data, size, (off_t)file->offset);
    *count = got < 0 ? 0 : (size_t)got;
    file->offset += *count;
    file->bytes += *count;
    return got < 0;
}

static int32_t seek_file(void *user, uint64_t offset)
{
    ((struct file *)user)->offset = offset;
    return 0;
}

static struct file make_file(const struct variant *variant)
{
    static const uint8_t cover[COVER_BYTES];
    struct file file = {.path = "/tmp/cuflac-player-XXXXXX"};
    file.descriptor = mkstemp(file.path);
    require(file.descriptor >= 0, "cannot make a file in /tmp");
    cuflac_encoder *encoder;
    bool failed =
        cuflac_encoder_new(NULL, &encoder) ||
        cuflac_encoder_set(encoder, CUFLAC_CHANNELS, info.channels) ||
        cuflac_encoder_set(encoder, CUFLAC_SAMPLE_RATE, info.samplerate) ||
        cuflac_encoder_set(encoder, CUFLAC_TOTAL_SAMPLES,
                           variant->has_no_length ? 0 : (int64_t)length) ||
        cuflac_encoder_set(encoder, CUFLAC_OGG, variant->is_ogg) ||
        cuflac_encoder_add_tag(encoder, "ARTIST", "Somebody") ||
        cuflac_encoder_add_tag(encoder, "TITLE", "Five minutes") ||
        (variant->has_cover && cuflac_encoder_add_picture(encoder, 3, "image/jpeg", NULL, 1000,
                                                          1000, 24, 0, cover, sizeof cover)) ||
        cuflac_encoder_start(encoder, write_file, variant->has_no_length ? NULL : seek_file, NULL,
                             &file) ||
        cuflac_encoder_push(encoder, audio, CUFLAC_S32 + CUFLAC_LEFT_JUSTIFIED, length) ||
        cuflac_encoder_finish(encoder);
    require(!failed, cuflac_encoder_message(encoder));
    cuflac_encoder_free(encoder);

    file.size = file.offset;
    for (uint64_t i = 1; variant->is_damaged && i <= DAMAGED_PLACES; i++) {
        file.offset = i * file.size / (DAMAGED_PLACES + 1);
        write_file(&file, cover, 512, 0, 0);
    }
    return file;
}

/* ---- The two decoders ---- */

static FLAC__StreamDecoderReadStatus libflac_read(const FLAC__StreamDecoder *decoder,
                                                  FLAC__byte *data, size_t *size, void *user)
{
    (void)decoder;
    read_file(user, data, *size, size);
    return *size ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                 : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
}

static FLAC__StreamDecoderSeekStatus libflac_seek(const FLAC__StreamDecoder *decoder,
                                                  FLAC__uint64 offset, void *user)
{
    (void)decoder;
    seek_file(user, offset);
    return FLAC__STREAM_DECODER_SEEK_STATUS_OK;
}

static FLAC__StreamDecoderTellStatus libflac_tell(const FLAC__StreamDecoder *decoder,
                                                  FLAC__uint64 *offset, void *user)
{
    (void)decoder;
    *offset = ((struct file *)user)->offset;
    return FLAC__STREAM_DECODER_TELL_STATUS_OK;
}

static FLAC__StreamDecoderLengthStatus libflac_length(const FLAC__StreamDecoder *decoder,
                                                      FLAC__uint64 *size, void *user)
{
    (void)decoder;
    *size = ((struct file *)user)->size;
    return FLAC__STREAM_DECODER_LENGTH_STATUS_OK;
}

static FLAC__bool libflac_ended(const FLAC__StreamDecoder *decoder, void *user)
{
    (void)decoder;
    const struct file *file = user;
    return file->offset >= file->size;
}

static FLAC__StreamDecoderWriteStatus libflac_write(const FLAC__StreamDecoder *decoder,
                                                    const FLAC__Frame *frame,
                                                    const FLAC__int32 *const *channels, void *user)
{
    (void)decoder, (void)channels;
    ((struct file *)user)->samples += frame->header.blocksize;
    return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
}

static void libflac_error(const FLAC__StreamDecoder *decoder, FLAC__StreamDecoderErrorStatus status,
                          void *user)
{
    (void)decoder, (void)status, (void)user;
}

/* One of the two is open. */
struct player {
    struct file *file;
    cuflac_decoder *cuflac;
    FLAC__StreamDecoder *libflac;
};

static struct player open_player(struct file *file, const struct variant *variant, bool is_cuflac)
{
    struct player player = {.file = file};
    file->offset = file->bytes = file->samples = 0;
    if (is_cuflac) {
        bool failed =
            cuflac_decoder_new(NULL, &player.cuflac) ||
            cuflac_decoder_set(player.cuflac, CUFLAC_DECODER_THROUGH_ERRORS, variant->is_damaged) ||
            cuflac_decoder_open(player.cuflac, read_file, seek_file, file->size, file);
        require(!failed, cuflac_decoder_message(player.cuflac));
        return player;
    }
    player.libflac = FLAC__stream_decoder_new();
    require(player.libflac && FLAC__stream_decoder_set_md5_checking(player.libflac, true) &&
                (variant->is_ogg ? FLAC__stream_decoder_init_ogg_stream
                                 : FLAC__stream_decoder_init_stream)(
                    player.libflac, libflac_read, libflac_seek, libflac_tell, libflac_length,
                    libflac_ended, libflac_write, NULL, libflac_error,
                    file) == FLAC__STREAM_DECODER_INIT_STATUS_OK &&
                FLAC__stream_decoder_process_until_end_of_metadata(player.libflac),
            "libFLAC cannot open the file");
    return player;
}

static void close_player(struct player *player)
{
    cuflac_decoder_free(player->cuflac);
    if (player->libflac)
        FLAC__stream_decoder_delete(player->libflac);
}

/* False at the end. Only cuflac converts its samples. */
static bool read_period(struct player *player)
{
    size_t count;
    if (player->cuflac) {
        require(!cuflac_decoder_read(player->cuflac, period, CUFLAC_F32, PERIOD, &count),
                cuflac_decoder_message(player->cuflac));
        return count == PERIOD;
    }
    while (player->file->samples < PERIOD)
        if (!FLAC__stream_decoder_process_single(player->libflac) ||
            FLAC__stream_decoder_get_state(player->libflac) == FLAC__STREAM_DECODER_END_OF_STREAM)
            return false;
    player->file->samples -= PERIOD;
    return true;
}

static void seek_player(struct player *player, uint64_t sample)
{
    player->file->samples = 0;
    if (player->cuflac)
        require(!cuflac_decoder_seek(player->cuflac, sample),
                cuflac_decoder_message(player->cuflac));
    else if (!FLAC__stream_decoder_seek_absolute(player->libflac, sample)) /* as in damage */
        FLAC__stream_decoder_flush(player->libflac);
}

/* ---- The measurements. Each prints one cell of the table. ---- */

static void measure_seeks(struct file *file, const struct variant *variant, bool is_cuflac)
{
    struct player player = open_player(file, variant, is_cuflac);
    uint64_t random = 1, most = 0, first = file->bytes;
    double start = cpu_seconds();
    for (int i = 0; i < SEEKS; i++) {
        uint64_t before = file->bytes;
        random = random * 6364136223846793005U + 1442695040888963407U;
        seek_player(&player, (random >> 32) % (length - PERIOD));
        read_period(&player);
        most = file->bytes - before > most ? file->bytes - before : most;
    }
    printf(" %.3f ms, %.0f kB (at most %.0f) |", (cpu_seconds() - start) / SEEKS * 1e3,
           (double)(file->bytes - first) / SEEKS / 1e3, (double)most / 1e3);
    close_player(&player);
}

/* Of libFLAC's ways to read tags, this is the fastest. */
static void read_tags_by_libflac(const char *path)
{
    FLAC__Metadata_SimpleIterator *blocks = FLAC__metadata_simple_iterator_new();
    bool goes_on = blocks && FLAC__metadata_simple_iterator_init(blocks, path, true, false);
    while (goes_on && FLAC__metadata_simple_iterator_get_block_type(blocks) !=
                          FLAC__METADATA_TYPE_VORBIS_COMMENT)
        goes_on = FLAC__metadata_simple_iterator_next(blocks);
    require(goes_on, "libFLAC finds no tags");
    FLAC__metadata_object_delete(FLAC__metadata_simple_iterator_get_block(blocks));
    FLAC__metadata_simple_iterator_delete(blocks);
}

static void measure_tags(struct file *file, const struct variant *variant, bool is_cuflac)
{
    (void)variant;
    double start = cpu_seconds();
    for (int i = 0; i < OPENS; i++) {
        if (is_cuflac) {
            cuflac_decoder *decoder;
            require(!cuflac_decoder_new(NULL, &decoder) &&
                        !cuflac_decoder_open_file(decoder, file->path) &&
                        cuflac_decoder_tag(decoder, 1),
                    "cuflac finds no tags");
            cuflac_decoder_free(decoder);
        } else {
            read_tags_by_libflac(file->path);
        }
    }
    printf(" %.1f µs |", (cpu_seconds() - start) / OPENS * 1e6);
}

/* Only the link takes time. Playing starts with the first period, and the player reads on at once.
 */
static void measure_link(struct file *file, const struct variant *variant, bool is_cuflac)
{
    struct player player = open_player(file, variant, is_cuflac);
    double first = 0, longest = 0, last = 0;
    size_t underruns = 0;
    for (size_t played = 0; read_period(&player); played += PERIOD) {
        double now = (double)file->bytes / LINK_BYTES_A_SECOND;
        if (played == 0)
            first = last = now;
        underruns += now > first + (double)played / info.samplerate;
        longest = now - last > longest ? now - last : longest;
        last = now;
    }
    printf(" first sample at %.2f s, longest read %.2f s, %zu underruns |", first, longest,
           underruns);
    close_player(&player);
}

static void measure_whole(struct file *file, const struct variant *variant, bool is_cuflac)
{
    double least = 1e9;
    for (int i = 0; i < WHOLE_RUNS; i++) {
        double start = cpu_seconds();
        struct player player = open_player(file, variant, is_cuflac);
        while (read_period(&player))
            continue;
        close_player(&player);
        least = cpu_seconds() - start < least ? cpu_seconds() - start : least;
    }
    printf(" %.0f ms |", least * 1e3);
}

static void print_row(const char *task, struct file *file, const struct variant *variant,
                      void (*measure)(struct file *, const struct variant *, bool))
{
    printf("| %s, %s |", task, variant->name);
    measure(file, variant, true);
    measure(file, variant, false);
    printf("\n");
    fflush(stdout);
}

static void load_audio(const char *path)
{
    SNDFILE *input = sf_open(path, SFM_READ, &info);
    require(input && info.frames > 0 && (info.format & SF_FORMAT_SUBMASK) == SF_FORMAT_PCM_16,
            "the input must be audio of 16 bits");
    length = (size_t)SECONDS * (size_t)info.samplerate;
    audio = malloc(length * (size_t)info.channels * sizeof *audio);
    require(audio, "out of memory");
    for (size_t done = 0; done < length; sf_seek(input, 0, SEEK_SET)) {
        sf_count_t count =
            sf_readf_int(input, audio + done * (size_t)info.channels, (sf_count_t)(length - done));
        require(count > 0, "cannot read the input");
        done += (size_t)count;
    }
    sf_close(input);
}

int main(int argc, char **argv)
{
    static const struct variant variants[] = {
        {.name = "plain"},
        {"with a cover", .has_cover = true},
        {"of unknown length", .has_no_length = true},
        {"through errors", .is_damaged = true},
        {"in Ogg", .is_ogg = true},
    };
    require(argc == 2, "usage: player FILE.wav");
    load_audio(argv[1]);
    printf("| | cuflac | libFLAC %s |\n|---|---|---|\n", FLAC__VERSION_STRING);
    for (size_t i = 0; i < sizeof variants / sizeof *variants; i++) {
        const struct variant *variant = &variants[i];
        struct file file = make_file(variant);
        print_row("A seek and 1,024 samples", &file, variant, measure_seeks);
        if (variant->has_cover)
            print_row("Reading the tags", &file, variant, measure_tags);
        print_row("Playing at 2 Mbit/s", &file, variant, measure_link);
        print_row("The whole file", &file, variant, measure_whole);
        close(file.descriptor);
        unlink(file.path);
    }
    free(audio);
    return 0;
}
