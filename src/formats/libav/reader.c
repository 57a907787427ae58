/* The reader for all that the FFmpeg module decodes. */
#include "formats/input.h"
#include "formats/libav/file.h"
#include "formats/tags/loose.h"
#include "os/module.h"

#include <inttypes.h>
#include <math.h>

struct libav_reader {
    struct libav_file file;
    struct spool spool;
    struct decoded *decoded;
    uint64_t position; /* in the stored samples */
    size_t part;       /* the first that ends behind the position */

    /* FLAC goes to our own reader instead, which checks more and takes 32 bits. */
    struct input *flac;
    struct view unread; /* of a packet, or of the header below */
    uint8_t made_header[STREAMINFO_END];
};

/* Null if none matches. */
static const struct family *find_family(struct view start)
{
    static const struct family *const families[] = {
        &cf_mp4_family, &cf_matroska_family, &cf_asf_family,     &cf_wavpack_family, &cf_ape_family,
        &cf_tak_family, &cf_tta_family,      &cf_shorten_family, &cf_caf_family,     NULL};
    const struct family *const *row = families;
    while (*row && !view_matches(start, (*row)->pattern))
        row++;
    return *row;
}

static const char *probe(struct view start)
{
    const struct family *family = find_family(start);
    return family ? family->name : NULL;
}

/* ---- Reading ---- */

static cuflac_status check_whole(struct libav_reader *reader)
{
    struct libav_file *file = &reader->file;
    const struct input_info *info = &file->input->info;
    uint64_t stated = info->samples ? info->samples : info->expected_samples;
    if (file->samples_read + (info->samples ? 0 : length_slack(file)) < stated)
        return REFUSE(file->input,
                      "truncated or damaged: there are %" PRIu64 " of the %" PRIu64
                      " samples that the header states",
                      file->samples_read, stated);
    if (file->family->check)
        TRY(file->family->check(file));
    if (file->has_md5 && reader->decoded)
        TRY(cf_decoded_check_md5(reader->decoded));
    return cf_source_seek(file->source, file->source->size);
}

/* The samples outside the parts are decoded too, so that all the checks hold, and then dropped. */
static cuflac_status read_libav(void *state, uint8_t *pcm, size_t capacity, size_t *samples)
{
    struct libav_reader *reader = state;
    struct libav_file *file = &reader->file;
    for (bool is_kept = false; !is_kept;) {
        while (reader->part < file->part_count && file->parts[reader->part].end <= reader->position)
            reader->part++;
        struct part part = reader->part < file->part_count ? file->parts[reader->part]
                                                           : (struct part){UINT64_MAX, UINT64_MAX};
        is_kept = reader->position >= part.start;
        size_t most =
            (size_t)min_u64(capacity, (is_kept ? part.end : part.start) - reader->position);
        TRY(reader->flac ? cf_input_read(reader->flac, pcm, most, samples, &file->input->error)
                         : cf_decoded_read(reader->decoded, pcm, most, samples));
        if (*samples == 0)
            return check_whole(reader);
        if (!is_kept && file->edit_list_size > 0) /* what CAF leaves out is only padding */
            cf_mp4_note_hidden_audio(file);
        reader->position += *samples;
    }
    file->samples_read += *samples;
    uint64_t stated = file->input->info.samples;
    return stated > 0 && file->samples_read > stated
               ? DAMAGED(file, "it has more audio than its header says")
               : CUFLAC_OK;
}

/* ---- Opening ---- */

/* FLAC's header and then the packets make a native stream. */
static cuflac_status read_native(void *user, uint64_t offset, void *to, size_t size, size_t *count,
                                 struct error *error)
{
    struct libav_reader *reader = user;
    struct libav_file *file = &reader->file;
    cuflac_status status = CUFLAC_OK;
    if (offset < file->flac_header_size) {
        *count = (size_t)min_u64(size, file->flac_header_size - offset);
        status = cf_libav_copy(file, file->flac_header + offset, to, *count);
    } else {
        if (reader->unread.size == 0) {
            struct libav_packet packet = {view_of_string(""), NAN};
            status = file->module->read(file->demuxer, &packet);
            reader->unread = packet.bytes;
        }
        struct view bytes = view_take(&reader->unread, size);
        memcpy(to, bytes.data, *count = bytes.size);
    }
    if (status != CUFLAC_OK)
        *error = file->input->error;
    return status;
}

static cuflac_status open_flac(struct libav_reader *reader)
{
    struct input *input = reader->file.input;
    if (reader->file.flac_header_size == 0) {
        if (reader->file.stream.setup.size < STREAMINFO_LENGTH)
            return DAMAGED(&reader->file, "it has no STREAMINFO");
        memcpy(reader->made_header, "fLaC\x80\0\0\x22", 8);
        memcpy(reader->made_header + 8, reader->file.stream.setup.data, STREAMINFO_LENGTH);
        reader->unread = (struct view){reader->made_header, sizeof reader->made_header};
    }
    struct source_io io = {read_native, reader, UNKNOWN_SIZE};
    struct input_options options = {.no_tags = input->options.no_tags,
                                    .decode_through_errors = input->options.decode_through_errors,
                                    .pipeline = input->options.pipeline,
                                    .by_libflac = input->options.by_libflac,
                                    .warner = input->options.warner};
    TRY(cf_input_open(&io, &options, &reader->flac, &input->error));

    struct input_info *inner = &reader->flac->info;
    input->info.format = inner->format;
    input->info.samples = options.decode_through_errors ? 0 : inner->samples;
    input->info.lost_tags = inner->lost_tags;
    input->info.lost_pictures |= inner->lost_pictures;
    if (*inner->losses)
        cf_tags_note_quietly(&input->tags, inner->losses);
    cf_tags_take_blocks(&input->tags, &inner->blocks);
    return cf_set_channel_mask(input, inner->channel_mask);
}

static cuflac_status load_module(struct libav_file *file)
{
    const char *reason = "it is of another version";
    const struct libav_module *module =
        cf_module_symbol(LIBAV_MODULE, "cuflac_libav_module", &reason);
    if (!module || strcmp(module->version, PACKAGE_VERSION) != 0)
        return REFUSE_BECAUSE(file->input, CUFLAC_CAUSE_NO_MODULE,
                              "reading %s needs the module " LIBAV_MODULE
                              "; install the package cuflac-codecs, or install libavformat-dev "
                              "and libavcodec-dev and build cuflac again (%s)",
                              file->family->name, reason);
    file->module = module;
    return CUFLAC_OK;
}

/*
 * Opens the module even if our own check of the header fails: a lossy file is to be refused as
 * lossy, whatever else is wrong with it.
 */
static cuflac_status open_container(struct libav_file *file)
{
    struct error *error = &file->input->error;
    file->end = file->source->size;
    if (!file->family->reads_last_tags)
        TRY(cf_loose_tags_read_last(file->source, file->tags, &file->end));
    cuflac_status own = file->family->read_header ? file->family->read_header(file) : CUFLAC_OK;
    TRY(file->source->deferred);
    struct error own_error = *error;
    cuflac_status status = load_module(file);
    if (status == CUFLAC_OK)
        status = file->module->open(file->source, file->start, file->end, file->family->demuxer,
                                    &file->demuxer, &file->stream);
    bool is_other_kind = error->cause == CUFLAC_CAUSE_LOSSY || file->stream.has_video;
    if (own == CUFLAC_OK || (status != CUFLAC_OK && is_other_kind))
        return status;
    *error = own_error;
    return own;
}

static void read_chapters(struct libav_file *file)
{
    for (uint32_t i = 0; i < file->stream.chapter_count; i++) {
        double start;
        struct view title = view_of_string(file->module->chapter(file->demuxer, i, &start));
        cf_tags_add_chapter(file->tags, start,
                            cf_tags_convert(file->tags, TAGS_OTHER, "a chapter", title, NULL));
    }
}

static cuflac_status check_foreign_mode(struct input *input)
{
    if (input->options.foreign != FOREIGN_KEEP)
        return CUFLAC_OK;
    return REFUSE(input, "cannot keep foreign metadata: only WAV, RF64, Wave64 and AIFF have any");
}

static cuflac_status open_libav(void *state, struct input *input)
{
    struct libav_reader *reader = state;
    struct libav_file *file = &reader->file;
    struct input_info *info = &input->info;
    *file = (struct libav_file){.input = input,
                                .source = &input->source,
                                .tags = &input->tags,
                                .family = find_family(cf_peek_start(&input->source)),
                                .start = input->source.position,
                                .parts = {{0, UINT64_MAX}},
                                .part_count = 1};
    if (!file->family)
        return cf_refuse_unknown(input);
    if (!input->source.seekable) {
        TRY(check_foreign_mode(input));
        TRY(cf_spool_open(&reader->spool, input, file->family->extension));
    }
    TRY(open_container(file));
    if (file->family->counts_samples)
        info->samples = file->stream.ticks;
    TRY(is_codec(file, "flac") ? open_flac(reader) : cf_decoded_open(file, &reader->decoded));

    /* For a file this comes late, so that a lossy one is refused as lossy. */
    TRY(check_foreign_mode(input));

    /* A stated length runs from time 0, and the first packet may come later. */
    double seconds = file->stream.seconds - file->stream.first_time;
    if (info->expected_samples == 0)
        info->expected_samples = (uint64_t)fmin(fmax(seconds, 0) * info->format.rate, 0x1p48);
    if (file->edit_list_size > 0)
        cf_mp4_apply_edits(file);
    if (file->stream.has_other_streams)
        cf_tags_note_lost(file->tags, "the streams that are not audio");
    if (!file->family->reads_chapters)
        read_chapters(file);
    return CUFLAC_OK;
}

static void close_libav(void *state)
{
    struct libav_reader *reader = state;
    cf_input_close(reader->flac);
    cf_decoded_close(reader->decoded);
    if (reader->file.demuxer)
        reader->file.module->close(reader->file.demuxer);
    if (reader->spool.owns_file)
        cf_file_close(reader->spool.file);
}

const struct format cf_libav_format = {probe, sizeof(struct libav_reader), open_libav, read_libav,
                                       .close = close_libav};
