/*
 * Fuzzes the containers, their tags and the exporter. A case is a byte of options and then a file,
 * which must read alike from a pipe, and come back whole where foreign metadata promises that.
 * FLAC must read alike with the pipeline and with libFLAC alone, whatever its damage.
 */
#include "tests/fuzz/fuzz.h"

#include "formats/export.h"
#include "formats/input.h"
#include "pipeline/pipeline.h"

enum {
    MAX_FILE_SIZE = 1 << 16,
    MAX_PCM_SIZE = 1 << 18,
    PIPE_STEP = 777,
    SAMPLES_IN_READ = 1000
};

struct reading {
    struct input *input;
    struct memory pcm;
    struct error error;
    cuflac_status status;
    bool is_whole, warned;
};

static void note_warning(void *user, const struct error *warning)
{
    REQUIRE(*warning->message);
    *(bool *)user = true;
}

static cuflac_status read_pipe(void *user, uint64_t offset, void *to, size_t size, size_t *count,
                               struct error *error)
{
    (void)error;
    struct view rest = view_after(*(const struct view *)user, offset);
    *count = (size_t)min_u64(min_u64(size, PIPE_STEP), rest.size);
    memcpy(to, rest.data, *count);
    return CUFLAC_OK;
}

static void read_all(struct source_io io, struct input_options options, struct reading *reading)
{
    options.warner = (struct warner){note_warning, &reading->warned};
    reading->status = cf_input_open(&io, &options, &reading->input, &reading->error);
    while (reading->status == CUFLAC_OK && !reading->is_whole && reading->pcm.size < MAX_PCM_SIZE) {
        uint8_t pcm[SAMPLES_IN_READ * MAX_CHANNELS * 4];
        size_t count, stride = pcm_stride(&cf_input_info(reading->input)->format);
        reading->status =
            cf_input_read(reading->input, pcm, SAMPLES_IN_READ, &count, &reading->error);
        if (reading->status == CUFLAC_OK) {
            memory_write(&reading->pcm, pcm, count * stride);
            reading->is_whole = count == 0;
        }
    }
    REQUIRE(reading->status == CUFLAC_OK || reading->error.message[0]);
}

static void check_pipeline(struct source_io io, struct input_options options,
                           const struct reading *expected)
{
    static struct pipeline *pipeline;
    struct reading found = {0};
    struct pipeline_options alone = {.threads = 1, .backend = CUFLAC_BACKEND_CPU};
    REQUIRE(pipeline || cf_pipeline_new(&alone, &pipeline, &found.error) == CUFLAC_OK);
    options.pipeline = pipeline;
    read_all(io, options, &found);
    REQUIRE(found.status == expected->status && found.warned == expected->warned);
    REQUIRE(strcmp(found.error.message, expected->error.message) == 0);
    REQUIRE(memory_equals(&found.pcm, expected->pcm.data, expected->pcm.size));
    cf_input_close(found.input);
    free(found.pcm.data);
}

static void check_promises(const struct reading *reading, const struct input_options *options)
{
    const struct input_info *info = cf_input_info(reading->input);
    REQUIRE(info->samples == 0 || options->decode_through_errors ||
            info->samples * pcm_stride(&info->format) == reading->pcm.size);
    if (info->container == CONTAINER_FLAC || info->container == CONTAINER_OGG_FLAC)
        return;
    for (size_t i = 0; i < info->blocks.comment_count; i++) {
        struct view tag = info->blocks.comments[i];
        REQUIRE(FLAC__format_vorbiscomment_entry_is_legal(tag.data, (uint32_t)tag.size));
    }
}

static cuflac_status write_output(void *user, const uint8_t *data, size_t size, struct error *error)
{
    (void)error;
    memory_write(user, data, size);
    return CUFLAC_OK;
}

static cuflac_status seek_output(void *user, uint64_t offset, struct error *error)
{
    (void)error;
    struct memory *output = user;
    REQUIRE(offset <= output->size);
    output->position = (size_t)offset;
    return CUFLAC_OK;
}

/* Uses up the reading's samples. */
static void check_export(struct reading *reading, struct supply original, uint32_t choice)
{
    const struct input_info *info = cf_input_info(reading->input);
    struct memory output = {0};
    struct export_options options = {.container = (enum container)(choice % (CONTAINER_AIFC + 1)),
                                     .foreign = FOREIGN_KEEP_IF_PRESENT,
                                     .write = write_output,
                                     .seek = seek_output,
                                     .user = &output};
    bool must_be_original = cf_export_foreign_container(&info->blocks, &options.container) &&
                            options.container == info->container && !reading->warned;
    struct exporter *exporter;
    struct error error;
    if (cf_export_start(info, &options, &exporter, &error) == CUFLAC_OK) {
        size_t samples = reading->pcm.size / pcm_stride(&info->format);
        REQUIRE(cf_export_write(exporter, reading->pcm.data, samples, &error) == CUFLAC_OK);
        REQUIRE(cf_export_finish(exporter, &error) == CUFLAC_OK);
        cf_export_free(exporter);
    }
    REQUIRE(!must_be_original || memory_equals(&output, original.data, original.size));
    free(output.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct supply supply = {data, size};
    uint32_t flags = take_byte(&supply);
    struct input_options options = {.ignore_chunk_sizes = flags & 1,
                                    .decode_through_errors = flags & 2,
                                    .no_tags = flags & 4,
                                    .chained = flags & 128,
                                    .foreign = flags & 8 ? FOREIGN_KEEP_IF_PRESENT : FOREIGN_DROP};
    supply.size %= MAX_FILE_SIZE;
    struct view bytes = {supply.data, supply.size};

    struct source_io pipe = {read_pipe, &bytes, UNKNOWN_SIZE};
    struct reading filed = {0}, piped = {0};
    read_all(cf_memory_io(&bytes), options, &filed);
    read_all(pipe, options, &piped);
    check_pipeline(cf_memory_io(&bytes), options, &filed);
    check_pipeline(pipe, options, &piped);
    if (piped.is_whole) {
        REQUIRE(filed.is_whole && memory_equals(&filed.pcm, piped.pcm.data, piped.pcm.size));
        check_promises(&piped, &options);
    }
    if (filed.is_whole) {
        REQUIRE(piped.is_whole || strstr(piped.error.message, "pipe"));
        check_promises(&filed, &options);
        check_export(&filed, supply, flags >> 4);
    }
    cf_input_close(filed.input);
    cf_input_close(piped.input);
    free(filed.pcm.data);
    free(piped.pcm.data);
    return 0;
}
