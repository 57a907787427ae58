/*
 * The pipeline decodes the frames for as long as they are good. libFLAC takes over from there, one
 * frame at a time, and judges the damage or the stream's end.
 */
#include "flac/read/file.h"

#include "base/array.h"
#include "flac/read/libflac.h"
#include "pipeline/decoding.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_DAMAGE_WARNINGS = 10,
    SEARCH_STEP = 4096, /* bytes, through damage */
    PIPE_SPANS = 8, /* to read ahead. A pipe keeps their bytes too, in case libFLAC needs them */

    /* Bytes of PCM. The least fills the lanes of a vector, and the most makes reads cheap. */
    LEAST_LOCAL_STEP = 64 << 10,
    MOST_LOCAL_STEP = 256 << 10,

    /* Samples before the pipeline is tried again. They double while it keeps failing at once. */
    LEAST_BY_LIBFLAC = 1 << 15
};

static size_t stride_of(const struct flac_file *file)
{
    return pcm_stride(&file->layout.format);
}

/* ---- Damage ---- */

static cuflac_status report(struct flac_file *file, const char *what)
{
    bool salvages = file->options.damage.salvages;
    file->ogg.fault = NULL;
    if (!salvages && !file->ignores_damage)
        return FAIL_BECAUSE(file->source->error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_DAMAGED_FLAC,
                            "the file is damaged: %s", what);
    if (++file->damage_count <= MAX_DAMAGE_WARNINGS && salvages)
        cf_warn(&file->options.damage.warner, "the file is damaged: %s", what);
    return CUFLAC_OK;
}

cuflac_status cf_flac_report(struct flac_file *file, const char *what, uint64_t sample)
{
    char text[128];
    snprintf(text, sizeof text, "%s at sample %" PRIu64, what, sample);
    return report(file, text);
}

/* A damaged Ogg page is the cause of whatever is wrong with the frames, so it is named instead. */
static cuflac_status report_here(struct flac_file *file, const char *what)
{
    file->checks_md5 = false;
    return cf_flac_report(file, file->ogg.fault ? file->ogg.fault : what, file->decoded);
}

static cuflac_status refuse_format(struct flac_file *file, const struct pcm_format *format)
{
    return FAIL(file->source->error, CUFLAC_ERROR_INPUT,
                "the format changes at sample %" PRIu64 ", to %" PRIu32 " channels of %" PRIu32
                " bits at %" PRIu32 " Hz; split the file there",
                file->decoded, format->channels, format->depth, format->rate);
}

/* ---- Opening ---- */

const char *cf_flac_probe(struct view start)
{
    return view_matches(start, "fLaC") ? "FLAC" : view_matches(start, "OggS") ? "Ogg" : NULL;
}

void cf_flac_go_to(struct flac_file *file, const struct frame_place *frame)
{
    if (file->ogg.fault_offset <= frame->offset)
        file->ogg.fault = NULL;
    file->next_frame = frame->offset;
    file->next_number = frame->number;
    file->decoded = file->start + frame->number - file->first.number;
    file->ended = false;
    file->expected = file->retry_at = file->retry_gap = 0;
    file->checks_md5 = file->decoded == file->start && states_md5(&file->info);
    cf_md5_start(&file->md5);
}

/* Reads the metadata of the present link, and goes to its first frame. */
static cuflac_status open_stream(struct flac_file *file, struct flac_metadata *metadata)
{
    struct source *source = file->source;
    cuflac_status status = cf_flac_metadata_read(source, file->options.for_playing, metadata);
    if (file->ogg.fault && (status == CUFLAC_OK || status == CUFLAC_ERROR_INPUT))
        TRY(report(file, file->ogg.fault));
    TRY(status);

    const FLAC__StreamMetadata_StreamInfo *info = &metadata->info;
    file->info = *info;
    file->has_md5 &= states_md5(info);
    file->start = file->chain[file->link].start;
    file->end = info->total_samples > 0 ? file->start + info->total_samples : 0;
    file->layout =
        (struct stream_layout){metadata->format, info->min_blocksize, info->max_blocksize};
    file->first = (struct frame_place){.offset = source->position};
    file->is_inspected = false;
    cf_flac_go_to(file, &file->first);

    /* Ogg's mapping starts the frames on a new page, but a file may break that rule. */
    bool is_at_page = file->ogg.page.left == 0 && source_arrived(source) == source->position;
    file->audio_page = is_at_page ? file->options.file->position : file->chain[file->link].offset;
    file->serial_number = file->ogg.page.serial_number;
    return CUFLAC_OK;
}

static cuflac_status add_link(struct flac_file *file, uint64_t offset)
{
    return APPEND(file->chain, file->links, (struct chain_link){offset, file->decoded})
               ? CUFLAC_OK
               : FAIL_MEMORY(file->source->error);
}

cuflac_status cf_flac_open(struct flac_file *file, const struct flac_options *options,
                           struct flac_metadata *metadata)
{
    struct source *source = options->file;
    struct view start;
    *metadata = (struct flac_metadata){0};
    *file = (struct flac_file){.options = *options, .metadata = metadata, .has_md5 = true};
    TRY(cf_source_view(source, source->position, 4, &start));
    file->is_ogg = view_matches(start, "OggS");
    if (file->is_ogg)
        cf_ogg_open(&file->ogg, source, options->takes_chain);
    file->source = file->is_ogg ? &file->ogg.stream : source;

    TRY(add_link(file, source->position));
    TRY(open_stream(file, metadata));
    if (metadata->format.rate == 0 || metadata->format.depth < MIN_DEPTH)
        return FAIL(source->error, CUFLAC_ERROR_INPUT,
                    "the file is damaged: its STREAMINFO describes no audio");
    return CUFLAC_OK;
}

cuflac_status cf_flac_open_link(struct flac_file *file, size_t link)
{
    struct flac_metadata metadata;
    file->link = link;
    cuflac_status status = open_stream(file, &metadata);
    cf_flac_metadata_clear(&metadata);
    if (status == CUFLAC_OK && !same_format(&file->layout.format, &file->metadata->format))
        status = refuse_format(file, &file->layout.format);
    file->is_lost |= status != CUFLAC_OK;
    return status;
}

void cf_flac_stop(struct flac_file *file)
{
    if (file->uses_pipeline)
        cf_stream_stop(file->options.stream);
    file->uses_pipeline = file->is_placing = false;
    file->samples = 0;
    cf_libflac_free(file->libflac);
    file->libflac = NULL;
}

void cf_flac_close(struct flac_file *file)
{
    cf_flac_stop(file);
    cf_source_close(&file->ogg.stream);
    free(file->chain);
    free(file->probes);
    *file = (struct flac_file){0};
}

cuflac_status cf_flac_inspect(struct flac_file *file)
{
    if (file->is_inspected)
        return CUFLAC_OK;
    struct stream_layout found = file->layout;
    TRY(cf_inspect_first_frames(file->source, &found, &file->first));
    if (!file->options.is_as_stated)
        file->layout = found;
    file->is_inspected = true;
    file->next_number = file->first.number;
    return CUFLAC_OK;
}

/* ---- libFLAC's part ---- */

static cuflac_status is_at_end(struct flac_file *file, bool *ends)
{
    struct view next;
    TRY(cf_source_view(file->source, file->next_frame, 1, &next));
    *ends = next.size == 0;
    return *ends || next.data[0] == 0xFF || file->is_ogg
               ? CUFLAC_OK
               : file->options.ends_at(file->options.user, file->next_frame, ends);
}

static cuflac_status check_length_and_md5(struct flac_file *file)
{
    if (file->decoded < file->end || file->ogg.fault)
        TRY(report_here(file, "it is truncated"));
    uint8_t found[16];
    cf_md5_finish(&file->md5, found);
    bool differs = file->checks_md5 && memcmp(found, file->info.md5sum, sizeof found) != 0;
    file->checks_md5 = false;
    return differs ? report(file, "the audio does not match its MD5 signature") : CUFLAC_OK;
}

/* Goes on with the chain's next stream, if there is one. */
static cuflac_status end_stream(struct flac_file *file)
{
    file->ended = !file->ogg.next_stream;
    if (file->ended)
        return CUFLAC_OK;
    if (file->link + 1 == file->links)
        TRY(add_link(file, file->ogg.next_stream));
    uint64_t expected = file->expected;
    cf_flac_stop(file);
    cf_ogg_enter_next_stream(&file->ogg);
    TRY(cf_flac_open_link(file, file->link + 1));
    file->expected = expected;
    return CUFLAC_OK;
}

/* Decodes the first good frame from `next_frame` on. If there is none, the frame has a fault. */
static cuflac_status find_good_frame(struct flac_file *file, struct libflac_frame *frame)
{
    const struct stream_layout any = any_blocks(&file->layout);
    for (uint64_t offset = file->next_frame; frame->fault && offset < file->source->size;) {
        struct frame_place header;
        TRY(cf_source_seek(file->source, offset));
        TRY(cf_find_header(file->source, &any, offset, offset + SEARCH_STEP, &header));
        if (header.samples > 0)
            TRY(cf_libflac_decode(file->libflac, header.offset, frame));
        offset = header.samples > 0 ? header.offset + 1 : offset + SEARCH_STEP;
    }
    return CUFLAC_OK;
}

/* Puts a frame behind those before it, and leaves a hole for any that are missing. */
static cuflac_status append_frame(struct flac_file *file, const struct libflac_frame *frame)
{
    /* A frame whose number leaps past the stated end is probably from another file. */
    uint64_t end_number = file->first.number + file->info.total_samples;
    bool is_stray = file->next_number < end_number && frame->number > end_number;
    uint64_t number = is_stray ? file->next_number : frame->number;
    uint64_t hole = max_u64(number, file->next_number) - file->next_number;
    uint64_t end = file->decoded + hole + frame->samples;
    if (file->decoded < file->end && end > file->end)
        TRY(report_here(file, "more audio follows the stated end"));

    if (file->checks_md5)
        cf_md5_add(&file->md5, frame->pcm, frame->samples * stride_of(file));
    file->pcm = frame->pcm;
    file->samples = frame->samples;
    file->decoded = end;
    file->next_number = number + frame->samples;
    file->next_frame = frame->end;
    return CUFLAC_OK;
}

/* After damage has failed this, it can be called again to go past the damage. */
static cuflac_status decode_frame(struct flac_file *file)
{
    bool ends;
    TRY(is_at_end(file, &ends));
    if (ends) {
        TRY(check_length_and_md5(file));
        return end_stream(file);
    }
    bool is_beyond = file->end > 0 && file->decoded == file->end;
    if (is_beyond)
        TRY(report_here(file, "more data follows the stated end"));

    struct libflac_frame frame;
    if (!file->libflac)
        TRY(cf_libflac_new(file->source, &file->layout, &file->libflac));
    TRY(cf_libflac_decode(file->libflac, file->next_frame, &frame));
    if (!is_beyond && (frame.fault || (frame.pcm && frame.number != file->next_number)))
        TRY(report_here(file, frame.fault ? frame.fault : "a frame is missing or out of order"));
    TRY(find_good_frame(file, &frame));
    if (frame.fault)
        return end_stream(file);
    return frame.pcm ? append_frame(file, &frame) : refuse_format(file, &frame.format);
}

/* ---- The pipeline's part ---- */

static size_t read_for_pipeline(void *user, uint8_t *to, size_t size)
{
    struct flac_file *file = user;
    struct source *source = file->source;
    struct view view = {0};
    if (source->seekable) {
        cf_source_seek(source, file->cursor);
        file->read_failure = cf_source_read(source, to, size, &view.size);
    } else if (cf_source_view_some(source, file->cursor, size, &view) == CUFLAC_OK) {
        memcpy(to, view.data, view.size); /* a pipe repeats a failure when libFLAC gets there */
    }
    file->cursor += view.size;
    return view.size;
}

/* The pipeline cannot continue an MD5 that already has frames from libFLAC in it. */
static bool may_start_pipeline(const struct flac_file *file)
{
    const struct flac_options *options = &file->options;
    return !file->uses_pipeline && !file->ended && options->stream &&
           options->read_ahead >= file->layout.max_block && file->decoded >= file->retry_at &&
           (file->end == 0 || file->decoded < file->end) &&
           (file->decoded == file->start || !file->checks_md5);
}

static cuflac_status start_pipeline(struct flac_file *file, struct gpu_pcm gpu_pcm)
{
    struct decoding_options options = {
        .layout = file->layout,
        .samples = file->end > 0 ? file->end - file->decoded : 0,
        .is_paced = file->expected < UINT64_MAX,
        .expected_samples = max_u64(file->expected, file->decoded) - file->decoded,
        .most_ahead = file->options.read_ahead,
        .md5 = file->checks_md5,
        .by_libflac = file->options.by_libflac,
        .most_spans = file->source->seekable ? 0 : PIPE_SPANS,
        .gpu_pcm = gpu_pcm,
        .read = read_for_pipeline,
        .user = file,
    };
    file->uses_pipeline = true;
    file->is_placing = gpu_pcm.address != NULL;
    file->pipeline_start = file->decoded;
    file->cursor = file->next_frame;
    file->read_failure = CUFLAC_OK;
    return cf_decoding_start(file->options.stream, &options, file->source->error);
}

/* `unused` has the bytes from `next_frame` up to the cursor, or is empty. */
static cuflac_status hand_over_to_libflac(struct flac_file *file, struct view unused)
{
    cuflac_status status = file->read_failure;
    if (status == CUFLAC_OK && file->source->seekable)
        status = cf_source_put_back(file->source, unused);
    cf_flac_stop(file);
    file->md5 = cf_decoding_md5(file->options.stream);
    bool got_far = file->decoded - file->pipeline_start >= 4 * (uint64_t)LEAST_BY_LIBFLAC;
    file->retry_gap = max_u64(got_far ? 0 : 2 * file->retry_gap, LEAST_BY_LIBFLAC);
    file->retry_at = file->decoded + file->retry_gap;
    return status;
}

static cuflac_status decode_span(struct flac_file *file)
{
    struct decoded decoded;
    TRY(cf_decoding_next(file->options.stream, &decoded, file->source->error));
    if (decoded.samples == 0 || decoded.run.first_sample != file->next_number)
        return hand_over_to_libflac(file, decoded.unused);
    file->pcm = decoded.pcm;
    file->samples = decoded.samples;
    file->decoded += decoded.samples;
    file->next_number += decoded.samples;
    file->next_frame += decoded.run.size;
    return file->source->seekable ? CUFLAC_OK : cf_source_seek(file->source, file->next_frame);
}

/* ---- Reading ---- */

cuflac_status cf_flac_decode(struct flac_file *file)
{
    file->samples = 0;
    TRY(cf_flac_inspect(file));
    if (file->ogg.fault && file->ogg.fault_offset < file->next_frame)
        TRY(report_here(file, file->ogg.fault));
    if (may_start_pipeline(file))
        TRY(start_pipeline(file, (struct gpu_pcm){0}));
    if (file->uses_pipeline)
        TRY(decode_span(file));
    return file->uses_pipeline ? CUFLAC_OK : decode_frame(file);
}

/* Reading can go on after damage. After any other failure, it takes a seek. */
static cuflac_status note_failure(struct flac_file *file, cuflac_status status)
{
    file->is_lost |= status != CUFLAC_OK && file->source->error->cause != CUFLAC_CAUSE_DAMAGED_FLAC;
    return status;
}

/* Decodes until the position's sample is at hand, or the file has ended. */
static cuflac_status decode_position(struct flac_file *file)
{
    while (file->position >= file->decoded && !file->ended)
        TRY(note_failure(file, cf_flac_decode(file)));
    file->position = min_u64(file->position, file->decoded);
    return CUFLAC_OK;
}

/* How many more samples to expect of a file or memory. It grows while the caller keeps reading. */
static uint64_t local_step(const struct flac_file *file)
{
    uint64_t bytes = (file->decoded - file->pipeline_start) * stride_of(file) / 4;
    return min_u64(max_u64(bytes, LEAST_LOCAL_STEP), MOST_LOCAL_STEP) / stride_of(file);
}

cuflac_status cf_flac_expect(struct flac_file *file, uint64_t samples)
{
    uint64_t end = file->position + min_u64(samples, UINT64_MAX - file->position);
    if (end <= file->expected)
        return CUFLAC_OK;
    /* The first request is exact, since it may be a crop. */
    if (file->expected > 0 && file->options.is_local && file->options.read_ahead == UINT64_MAX)
        end = max_u64(end, file->expected + local_step(file));
    file->expected = end;
    if (!file->uses_pipeline)
        return CUFLAC_OK;
    return note_failure(file, cf_decoding_expect(file->options.stream, end - file->pipeline_start,
                                                 file->source->error));
}

cuflac_status cf_flac_read(struct flac_file *file, uint8_t *pcm, size_t capacity, size_t *samples)
{
    *samples = 0;
    TRY(decode_position(file));
    size_t stride = stride_of(file);
    uint64_t first = file->decoded - file->samples;
    bool is_in_hole = file->position < first;
    *samples = (size_t)min_u64(capacity, (is_in_hole ? first : file->decoded) - file->position);
    if (pcm && is_in_hole)
        memset(pcm, 0, *samples * stride);
    else if (pcm && *samples > 0)
        memcpy(pcm, file->pcm + (file->position - first) * stride, *samples * stride);
    file->position += *samples;
    return CUFLAC_OK;
}

cuflac_status cf_flac_pass_damage(struct flac_file *file)
{
    struct error *error = file->source->error;
    if (file->is_lost) /* the damage is in the metadata of a chain's next stream */
        return FAIL(error, CUFLAC_ERROR_INPUT, "%s", error->message);
    file->ignores_damage = true;
    cuflac_status status = decode_position(file);
    file->ignores_damage = false;
    file->position = max_u64(file->position, file->decoded - file->samples);
    return status;
}

cuflac_status cf_flac_start(struct flac_file *file, uint64_t samples, struct gpu_pcm pcm)
{
    TRY(cf_flac_inspect(file));
    TRY(cf_flac_expect(file, samples));
    if (file->expected < file->end)
        file->checks_md5 = false;
    if (file->position < file->decoded || !may_start_pipeline(file))
        return CUFLAC_OK;
    if (cf_flac_length(file) == 0) /* nothing would keep the samples within their room */
        pcm.address = NULL;
    pcm.skipped = (uint32_t)(file->position - file->decoded);
    pcm.samples = samples;
    TRY(start_pipeline(file, pcm));
    return cf_decoding_read_ahead(file->options.stream, file->source->error);
}

cuflac_status cf_flac_place(struct flac_file *file, size_t *samples)
{
    *samples = 0;
    if (!file->is_placing || file->position >= file->expected)
        return CUFLAC_OK;
    TRY(decode_position(file));
    if (file->is_placing)
        *samples = (size_t)(min_u64(file->decoded, file->expected) - file->position);
    file->position += *samples;
    return CUFLAC_OK;
}
