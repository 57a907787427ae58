/*
 * The pipeline decodes the frames for as long as they are sound. libFLAC takes over from there, one
 * frame at a time, and gives the verdict on damage and on the stream's end.
 */
#include "flac/read/reader.h"

#include "flac/read/libflac.h"
#include "pipeline/decoding.h"

#include <inttypes.h>

enum {
    LOCAL_STEP = 64 << 10, /* bytes of PCM: enough subframes to fill the lanes of a vector */
    PIPE_SPANS = 8, /* to read ahead: a pipe holds their bytes too, in case libFLAC needs them */

    /* Samples before the pipeline is tried again. They double while it keeps failing at once. */
    LEAST_BY_LIBFLAC = 1 << 15
};

static size_t stride_of(const struct flac_reader *reader)
{
    return pcm_stride(&reader->layout.format);
}

/* Damage to an Ogg page is the cause of whatever is wrong with the frames, so it is named first. */
static cuflac_status damage(struct flac_reader *reader, const char *what)
{
    struct damage *damage = &reader->options->damage;
    reader->checks_md5 = false;
    return report_damage_at(damage, damage->waiting ? damage->waiting : what, reader->decoded,
                            reader->source->error);
}

/* ---- libFLAC's part ---- */

static cuflac_status is_at_end(struct flac_reader *reader, bool *ends)
{
    const struct flac_options *options = reader->options;
    struct view next;
    TRY(cf_source_view(reader->source, reader->next_frame, 1, &next));
    *ends = next.size == 0;
    return *ends || next.data[0] == 0xFF || reader->source != options->file
               ? CUFLAC_OK
               : options->ends_at(options->user, reader->next_frame, ends);
}

static cuflac_status judge_end(struct flac_reader *reader)
{
    if (reader->decoded < reader->info.total_samples || reader->options->damage.waiting)
        TRY(damage(reader, "it is truncated"));
    uint8_t found[16];
    cf_md5_finish(&reader->md5, found);
    bool differs = reader->checks_md5 && memcmp(found, reader->info.md5sum, sizeof found) != 0;
    reader->checks_md5 = false;
    if (differs)
        TRY(report_damage(&reader->options->damage, "the audio does not match its MD5 signature",
                          reader->source->error));
    reader->ended = true;
    return CUFLAC_OK;
}

/* Puts a frame behind those before it, with silence for what is missing. */
static cuflac_status place_frame(struct flac_reader *reader, const struct libflac_frame *frame)
{
    uint64_t total = reader->info.total_samples, end_number = reader->first.number + total;
    /* A number that leaps past the stated end is more likely another file's than a hole's. */
    bool is_stray = reader->next_number < end_number && frame->number > end_number;
    uint64_t number = is_stray ? reader->next_number : frame->number;
    uint64_t silence = max_u64(number, reader->next_number) - reader->next_number;
    uint64_t end = reader->decoded + silence + frame->samples;
    if (reader->decoded < total && end > total)
        TRY(damage(reader, "more audio follows the stated end"));

    if (reader->checks_md5)
        cf_md5_add(&reader->md5, frame->pcm, frame->samples * stride_of(reader));
    reader->pcm = frame->pcm;
    reader->samples = frame->samples;
    reader->silence = silence;
    reader->decoded = end;
    reader->next_number = number + frame->samples;
    reader->next_frame = frame->end;
    return CUFLAC_OK;
}

/* Decodes the next frame, or sets `ended`. After damage has failed it, it can be called again. */
static cuflac_status decode_frame(struct flac_reader *reader)
{
    bool ends;
    TRY(is_at_end(reader, &ends));
    if (ends)
        return judge_end(reader);
    bool is_beyond = reader->decoded > 0 && reader->decoded == reader->info.total_samples;
    if (is_beyond)
        TRY(damage(reader, "more data follows the stated end"));

    struct libflac_frame frame;
    if (!reader->libflac)
        TRY(cf_libflac_new(reader->source, &reader->layout, &reader->libflac));
    TRY(cf_libflac_decode(reader->libflac, reader->next_frame, &frame));
    if (!frame.fault && !frame.pcm)
        return FAIL(reader->source->error, CUFLAC_ERROR_INPUT,
                    "the format changes at sample %" PRIu64 ", to %" PRIu32 " channels of "
                    "%" PRIu32 " bits at %" PRIu32 " Hz; split the file there",
                    reader->decoded, frame.format.channels, frame.format.depth, frame.format.rate);
    if (!is_beyond && (frame.fault || frame.number != reader->next_number))
        TRY(damage(reader, frame.fault ? frame.fault : "a frame is missing or out of order"));
    if (frame.fault)
        TRY(cf_libflac_find(reader->libflac, reader->next_frame, &frame));
    reader->ended = frame.fault != NULL;
    return reader->ended ? CUFLAC_OK : place_frame(reader, &frame);
}

/* ---- The pipeline's part ---- */

static cuflac_status read_at_cursor(struct flac_reader *reader, uint8_t *to, size_t size,
                                    size_t *count)
{
    struct source *source = reader->source;
    if (source->seekable) {
        TRY(cf_source_seek(source, reader->cursor));
        return cf_source_read(source, to, size, count);
    }
    struct view view;
    TRY(cf_source_view_some(source, reader->cursor, size, &view));
    memcpy(to, view.data, view.size);
    *count = view.size;
    return CUFLAC_OK;
}

static size_t read_for_pipeline(void *user, uint8_t *to, size_t size)
{
    struct flac_reader *reader = user;
    size_t count = 0;
    cuflac_status status = read_at_cursor(reader, to, size, &count);
    if (reader->source->seekable) /* a pipe repeats its own, and may hold more frames before it */
        reader->read_failure = status;
    reader->cursor += count;
    return count;
}

/* The pipeline cannot go on with an MD5 that libFLAC's frames have gone into. */
static bool may_start_pipeline(const struct flac_reader *reader)
{
    const struct flac_options *options = reader->options;
    uint64_t total = reader->info.total_samples;
    return !reader->is_piped && !reader->ended && options->stream &&
           options->read_ahead >= reader->layout.max_block && reader->decoded >= reader->retry_at &&
           (total == 0 || reader->decoded < total) && (reader->decoded == 0 || !reader->checks_md5);
}

static cuflac_status start_pipeline(struct flac_reader *reader, struct gpu_pcm gpu_pcm)
{
    uint64_t total = reader->info.total_samples;
    struct decoding_options options = {
        .layout = reader->layout,
        .samples = total > 0 ? total - reader->decoded : 0,
        .is_paced = reader->expected < UINT64_MAX,
        .expected_samples = max_u64(reader->expected, reader->decoded) - reader->decoded,
        .most_ahead = reader->options->read_ahead,
        .md5 = reader->checks_md5,
        .by_libflac = reader->options->by_libflac,
        .most_spans = reader->source->seekable ? 0 : PIPE_SPANS,
        .gpu_pcm = gpu_pcm,
        .read = read_for_pipeline,
        .user = reader,
    };
    reader->is_piped = true;
    reader->piped_from = reader->decoded;
    reader->cursor = reader->next_frame;
    reader->read_failure = CUFLAC_OK;
    return cf_decoding_start(reader->options->stream, &options, reader->source->error);
}

/* `unused` has the bytes from `next_frame` up to the cursor, or is empty. */
static cuflac_status hand_over(struct flac_reader *reader, struct view unused)
{
    cuflac_status status = reader->read_failure;
    if (status == CUFLAC_OK && reader->source->seekable)
        status = cf_source_put_back(reader->source, unused);
    cf_reader_stop(reader);
    reader->md5 = cf_decoding_md5(reader->options->stream);
    bool got_far = reader->decoded - reader->piped_from >= 4 * (uint64_t)LEAST_BY_LIBFLAC;
    reader->retry_gap = max_u64(got_far ? 0 : 2 * reader->retry_gap, LEAST_BY_LIBFLAC);
    reader->retry_at = reader->decoded + reader->retry_gap;
    return status;
}

/* Takes the next span, or else leaves the rest to libFLAC. */
static cuflac_status decode_span(struct flac_reader *reader)
{
    struct decoded decoded;
    TRY(cf_decoding_next(reader->options->stream, &decoded, reader->source->error));
    if (decoded.samples == 0 || decoded.run.first_sample != reader->next_number)
        return hand_over(reader, decoded.unused);
    reader->pcm = decoded.pcm;
    reader->samples = decoded.samples;
    reader->decoded += decoded.samples;
    reader->next_number += decoded.samples;
    reader->next_frame += decoded.run.size;
    return reader->source->seekable ? CUFLAC_OK
                                    : cf_source_seek(reader->source, reader->next_frame);
}

/* ---- The calls ---- */

void cf_reader_open(struct flac_reader *reader, struct flac_options *options, struct source *source,
                    const struct flac_metadata *metadata)
{
    const FLAC__StreamMetadata_StreamInfo *info = &metadata->info;
    *reader = (struct flac_reader){
        .options = options,
        .source = source,
        .info = *info,
        .layout = {metadata->format, info->min_blocksize, info->max_blocksize},
        .first.offset = source->position,
    };
    cf_reader_go_to(reader, &reader->first, 0);
}

void cf_reader_stop(struct flac_reader *reader)
{
    if (reader->is_piped)
        cf_stream_stop(reader->options->stream);
    reader->is_piped = reader->is_placing = false;
    reader->samples = reader->taken = 0;
    cf_libflac_free(reader->libflac);
    reader->libflac = NULL;
}

cuflac_status cf_reader_inspect(struct flac_reader *reader)
{
    if (reader->is_inspected)
        return CUFLAC_OK;
    struct stream_layout found = reader->layout;
    TRY(cf_inspect_first_frames(reader->source, &found, &reader->first));
    if (!reader->options->is_as_stated)
        reader->layout = found;
    reader->is_inspected = true;
    reader->next_number = reader->first.number;
    return CUFLAC_OK;
}

uint64_t cf_reader_position(const struct flac_reader *reader)
{
    return reader->decoded - reader->silence - (reader->samples - reader->taken) + reader->unwanted;
}

void cf_reader_go_to(struct flac_reader *reader, const struct frame_place *frame, uint64_t sample)
{
    if (reader->options->damage.waiting_offset <= frame->offset)
        reader->options->damage.waiting = NULL;
    reader->next_frame = frame->offset;
    reader->next_number = frame->number;
    reader->decoded = frame->number - reader->first.number;
    bool holds = frame_holds(frame, reader->first.number + sample);
    reader->unwanted = holds ? (uint32_t)(sample - reader->decoded) : 0;
    reader->ended = false;
    reader->silence = reader->expected = reader->retry_at = reader->retry_gap = 0;
    reader->checks_md5 = reader->decoded == 0 && states_md5(&reader->info);
    cf_md5_start(&reader->md5);
}

bool cf_reader_move_within(struct flac_reader *reader, uint64_t sample)
{
    if (sample >= reader->decoded || reader->decoded - sample > reader->samples)
        return false;
    reader->taken = reader->samples - (size_t)(reader->decoded - sample);
    reader->silence = 0;
    return true;
}

cuflac_status cf_reader_fill(struct flac_reader *reader)
{
    const struct damage *found = &reader->options->damage;
    if (reader->ended || reader->taken < reader->samples)
        return CUFLAC_OK;
    reader->samples = reader->taken = 0;
    TRY(cf_reader_inspect(reader));
    if (found->waiting && found->waiting_offset < reader->next_frame)
        TRY(damage(reader, found->waiting));
    if (may_start_pipeline(reader))
        TRY(start_pipeline(reader, (struct gpu_pcm){0}));
    if (reader->is_piped)
        TRY(decode_span(reader));
    if (!reader->is_piped)
        TRY(decode_frame(reader));

    /* A frame that a seek has measured may still prove to be a hole. */
    uint64_t silent = min_u64(reader->unwanted, reader->silence);
    reader->silence -= silent;
    reader->taken = (size_t)min_u64(reader->unwanted - silent, reader->samples);
    reader->unwanted = 0;
    return CUFLAC_OK;
}

cuflac_status cf_reader_expect(struct flac_reader *reader, uint64_t samples)
{
    uint64_t position = cf_reader_position(reader);
    uint64_t end = position + min_u64(samples, UINT64_MAX - position);
    if (end <= reader->expected)
        return CUFLAC_OK;
    if (reader->expected > 0 && reader->options->is_local &&
        reader->options->read_ahead == UINT64_MAX)
        end = max_u64(end, reader->expected + LOCAL_STEP / stride_of(reader));
    reader->expected = end;
    return reader->is_piped ? cf_decoding_expect(reader->options->stream, end - reader->piped_from,
                                                 reader->source->error)
                            : CUFLAC_OK;
}

cuflac_status cf_reader_read(struct flac_reader *reader, uint8_t *pcm, size_t capacity,
                             size_t *samples)
{
    size_t stride = stride_of(reader);
    *samples = 0;
    while (!reader->ended && reader->taken == reader->samples)
        TRY(cf_reader_fill(reader));
    if (reader->silence > 0) {
        *samples = (size_t)min_u64(capacity, reader->silence);
        if (pcm)
            memset(pcm, 0, *samples * stride);
        reader->silence -= *samples;
    } else if (!reader->ended) {
        *samples = (size_t)min_u64(capacity, reader->samples - reader->taken);
        if (pcm)
            memcpy(pcm, reader->pcm + reader->taken * stride, *samples * stride);
        reader->taken += *samples;
    }
    return CUFLAC_OK;
}

cuflac_status cf_reader_start(struct flac_reader *reader, uint64_t samples, struct gpu_pcm gpu_pcm)
{
    TRY(cf_reader_inspect(reader));
    TRY(cf_reader_expect(reader, samples));
    if (reader->expected < reader->info.total_samples)
        reader->checks_md5 = false;
    if (reader->taken < reader->samples || !may_start_pipeline(reader))
        return CUFLAC_OK;
    gpu_pcm.skipped = reader->unwanted;
    gpu_pcm.samples = samples;
    TRY(start_pipeline(reader, gpu_pcm));
    reader->is_placing = gpu_pcm.address != NULL;
    return cf_decoding_read_ahead(reader->options->stream, reader->source->error);
}

cuflac_status cf_reader_place(struct flac_reader *reader, size_t *samples)
{
    uint64_t position = cf_reader_position(reader);
    *samples = 0;
    if (!reader->is_placing || position >= reader->expected)
        return CUFLAC_OK;
    TRY(cf_reader_fill(reader));
    if (reader->is_placing) {
        reader->taken = reader->samples;
        *samples = (size_t)(min_u64(reader->decoded, reader->expected) - position);
    }
    return CUFLAC_OK;
}
