/* Opens an input, reads its ranges, and watches it for changes. */
#include "batch/job/input_file.h"

#include "base/hash.h"
#include "base/names.h"
#include "os/path.h"

#include <inttypes.h>

struct input_file cf_entry_input(const struct entry *entry, const struct file_settings *settings,
                                 const atomic_bool *cancelled)
{
    bool encodes = settings->operation == CUFLAC_OPERATION_ENCODE;
    bool tests = settings->operation == CUFLAC_OPERATION_TEST;
    struct input_options options = {
        .raw = settings->raw_input != CUFLAC_RAW_NEVER,
        .raw_refuses_headers = settings->raw_input == CUFLAC_RAW_UNLESS_HEADER,
        .raw_format = settings->raw_format,
        .raw_layout = {settings->raw_big_endian, settings->raw_unsigned},
        .ignore_chunk_sizes = settings->ignore_chunk_sizes,
        .no_tags = !settings->input_tags,
        .decode_through_errors = settings->decode_through_errors && !tests,
        .chained = settings->chained_streams,
        .no_channel_map = !settings->channel_map,
        .trusts_layout = settings->channel_map == 2,
        .exact_float = settings->exact_float,
        .charset = settings->charset,
        .wants_only_audio = !cf_writes_flac(settings) || settings->compare,
        .may_record = encodes,
        .foreign = encodes && !is_cut_from_image(entry) ? cf_foreign_mode(settings) : FOREIGN_DROP,
    };
    if (entry->track && entry->track->is_raw_cd) {
        options.raw = options.raw_refuses_headers = true;
        options.raw_format = (struct pcm_format){2, 16, 44100};
        options.raw_layout = (struct raw_layout){.big_endian = entry->track->big_endian};
    }
    return (struct input_file){.path = entry->input,
                               .origin.cancelled = cancelled,
                               .options = options,
                               .raw_size = settings->raw_input ? (uint64_t)settings->raw_size : 0};
}

/* If a pipe was cut off, that is the cause of whatever the reader made of its end. */
static cuflac_status with_pipe_failure(const struct input_file *input, cuflac_status status,
                                       struct error *error)
{
    TRY(cf_origin_check_pipe(&input->origin, error));
    return status;
}

cuflac_status cf_input_file_open_bytes(struct input_file *input, struct error *error)
{
    return origin_is_open(&input->origin) ? CUFLAC_OK
                                          : cf_origin_open_file(&input->origin, input->path, error);
}

static void close_reader(struct input_file *input)
{
    cf_input_close(input->input);
    input->input = NULL;
    input->info = NULL;
    cf_ticket_resize(&input->ticket, 0);
}

cuflac_status cf_input_file_open(struct input_file *input, struct error *error)
{
    struct input_options options = input->options;
    if (input->info)
        options.warner = (struct warner){0};
    TRY(cf_input_file_open_bytes(input, error));
    close_reader(input);
    cf_ticket_take(&input->ticket, input->throttle, &input->origin.found);
    cuflac_status status = cf_input_open(&input->origin.io, &options, &input->input, error);
    if (status != CUFLAC_OK)
        return with_pipe_failure(input, status, error);
    input->info = cf_input_info(input->input);
    input->position = input->first = 0;
    input->end = RANGE_END;
    input->digest = (struct digest){0};
    cf_ticket_resize(&input->ticket, cf_blocks_length(&input->info->blocks));
    return CUFLAC_OK;
}

void cf_input_file_close(struct input_file *input)
{
    close_reader(input);
    cf_origin_close(&input->origin);
}

cuflac_status cf_input_file_resolve(struct input_file *input, const struct range *range,
                                    struct error *error)
{
    const struct input_info *info = input->info;
    size_t stride = pcm_stride(&info->format);
    if (input->raw_size % stride != 0)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "the stated size is not a multiple of the %zu bytes in a sample", stride);
    uint64_t total = input->raw_size ? input->raw_size / stride : info->samples;
    TRY(cf_range_resolve(range, info, total, &input->first, &input->end, error));
    if (input->first < input->position)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "a part starts before the last one ends");

    /* Salvage may end before the stated length. */
    if (input->end == RANGE_END && total > 0 && !input->options.decode_through_errors)
        input->end = total;
    return CUFLAC_OK;
}

cuflac_status cf_input_file_select(struct input_file *input, const struct range *range,
                                   struct error *error)
{
    TRY(cf_input_file_resolve(input, range, error));
    return cf_input_file_skip(input, input->first - input->position, error);
}

cuflac_status cf_input_file_read(struct input_file *input, uint8_t *pcm, size_t capacity,
                                 size_t *samples, struct error *error)
{
    *samples = 0;
    if (!cf_input_file_is_recording(input))
        TRY(check_cancelled(input->origin.cancelled, error));

    /* A range to the very end is read until the reader says so, and thus gets every check. */
    bool stops_early = input->end != RANGE_END && input->end != input->info->samples;
    if (stops_early && capacity > input->end - input->position)
        capacity = (size_t)(input->end - input->position);
    if (capacity == 0)
        return CUFLAC_OK;

    uint64_t offset = cf_input_position(input->input);
    cf_ticket_prefetch(&input->ticket, input->origin.file, offset,
                       offset + capacity * pcm_stride(&input->info->format));
    cuflac_status status = cf_input_read(input->input, pcm, capacity, samples, error);
    input->position += *samples;
    if (input->is_digested)
        cf_digest_add(&input->digest, pcm, *samples * pcm_stride(&input->info->format));
    if (status == CUFLAC_OK && *samples > 0)
        return CUFLAC_OK;
    TRY(with_pipe_failure(input, status, error));
    if (stops_early)
        return FAIL(error, CUFLAC_ERROR_INPUT, "the input ends %" PRIu64 " samples too soon",
                    input->end - input->position);
    return CUFLAC_OK;
}

/* Reads and drops samples, up to a position or the end of the range. */
static cuflac_status read_up_to(struct input_file *input, uint64_t position, struct error *error)
{
    uint8_t pcm[TRANSFER_BYTES];
    size_t capacity = sizeof pcm / pcm_stride(&input->info->format);
    for (size_t samples = 1; samples > 0 && input->position < position;)
        TRY(cf_input_file_read(input, pcm, (size_t)min_u64(capacity, position - input->position),
                               &samples, error));
    return CUFLAC_OK;
}

cuflac_status cf_input_file_skip(struct input_file *input, uint64_t samples, struct error *error)
{
    uint64_t start = input->position, passed = 0;
    if (!input->never_seeks)
        TRY(cf_input_seek(input->input, samples, &passed, error));
    input->position += passed;
    TRY(read_up_to(input, start + samples, error));
    if (input->position < start + samples)
        return FAIL(error, CUFLAC_ERROR_INPUT,
                    "cannot skip %" PRIu64 " samples: there are only %" PRIu64, samples,
                    input->position - start);
    return CUFLAC_OK;
}

cuflac_status cf_input_file_finish(struct input_file *input, struct error *error)
{
    input->end = RANGE_END;
    return read_up_to(input, RANGE_END, error);
}

uint64_t cf_input_file_digest(const struct input_file *input, const struct input_file *continuation)
{
    const struct pcm_format *format = &input->info->format;
    uint64_t hash = hash_number(HASH_START, cf_digest_value(&input->digest));
    if (continuation)
        hash = hash_number(hash, cf_digest_value(&continuation->digest));
    hash = hash_number(hash, format->rate);
    return hash_number(hash_number(hash, format->depth), format->channels);
}

bool cf_is_other_kind_of_file(const struct error *error, const char *path)
{
    cuflac_cause cause = error->cause;
    return cause == CUFLAC_CAUSE_LOSSY || cause == CUFLAC_CAUSE_NOT_AUDIO ||
           cause == CUFLAC_CAUSE_FLOAT || cause == CUFLAC_CAUSE_SAMPLE_RATE ||
           cause == CUFLAC_CAUSE_UNSUPPORTED || cause == CUFLAC_CAUSE_CHANNEL_ORDER ||
           ((cause == CUFLAC_CAUSE_UNKNOWN_FORMAT || cause == CUFLAC_CAUSE_OTHER_FORMAT) &&
            cf_name_kind(path_name(path)) == NAME_UNSURE);
}

bool cf_input_file_is_named(const struct input_file *input)
{
    return input->origin.found.kind == FILE_REGULAR && !path_is_standard(input->path);
}

bool cf_input_file_is_recording(const struct input_file *input)
{
    return input->origin.found.kind != FILE_REGULAR && !input->info->is_spooled;
}

cuflac_status cf_input_file_check_unchanged(const struct input_file *input,
                                            const struct file_info *before, bool by_name,
                                            struct error *error)
{
    static const char changed[] = "the input changed while it was read";
    struct file_info now, named;
    if (input->origin.found.kind != FILE_REGULAR)
        return CUFLAC_OK;
    TRY(cf_check(error, cf_file_info(input->origin.file, &now), "cannot read"));
    if (by_name)
        TRY(cf_check(error, cf_path_info(input->path, &named), changed));

    /* The change time also shows a writer that put the old time back, but moves with each link. */
    if (same_version(before, &now) &&
        (before->names != now.names || same_time(before->changed, now.changed)) &&
        (!by_name || (same_id(named.id, now.id) && same_version(&named, &now))))
        return CUFLAC_OK;
    return FAIL(error, CUFLAC_ERROR_INPUT, changed);
}
