/* The reader for all that the FFmpeg module decodes. */
#include "formats/input.h"
#include "formats/libav/decoded.h"
#include "formats/libav/spool.h"
#include "formats/tags/loose.h"
#include "os/module.h"

#include <inttypes.h>
#include <math.h>

enum {
    STREAMINFO_SIZE = 34,
    MAX_PADDED_PACKET = 4096 /* some writers count ALAC's last packet as a full one */
};

/* The extension is for the copy of a pipe. */
static const struct kind {
    const struct family *family;
    const char *extension;
} kinds[] = {{&cf_mp4_family, ".m4a"},    {&cf_matroska_family, ".mka"}, {&cf_asf_family, ".wma"},
             {&cf_wavpack_family, ".wv"}, {&cf_ape_family, ".ape"},      {&cf_tak_family, ".tak"},
             {&cf_tta_family, ".tta"},    {&cf_shorten_family, ".shn"},  {&cf_caf_family, ".caf"}};

struct libav_reader {
    struct libav_file file;
    struct spool spool;

    struct packets packets;
    struct decoded decoded;

    /* FLAC goes to our own reader instead, which checks more and takes 32 bits. */
    struct input *flac;
    struct view unread; /* of a packet, or of the header below */
    uint8_t made_header[8 + STREAMINFO_SIZE];
};

/* Returns the last kind if none matches. */
static const struct kind *find_kind(struct view start)
{
    size_t i = 0;
    while (i + 1 < sizeof kinds / sizeof *kinds && !view_matches(start, kinds[i].family->pattern))
        i++;
    return &kinds[i];
}

static const char *probe(struct view start)
{
    const struct family *family = find_kind(start)->family;
    return view_matches(start, family->pattern) ? family->name : NULL;
}

/* ---- Reading ---- */

static cuflac_status check_whole(struct libav_reader *reader)
{
    struct libav_file *file = &reader->file;
    const struct input_info *info = &file->input->info;
    uint64_t stated = info->samples ? info->samples : info->expected_samples;
    uint64_t slack =
        info->samples ? 0 : MAX_PADDED_PACKET + (uint64_t)(TIME_SLACK * info->format.rate);
    if (file->samples_read + slack < stated)
        return REFUSE(file->input,
                      "truncated or damaged: there are %" PRIu64 " of the %" PRIu64
                      " samples that the header states",
                      file->samples_read, stated);
    if (file->family->check)
        TRY(file->family->check(file));
    if (file->has_md5)
        TRY(cf_decoded_check_md5(&reader->decoded));
    return cf_source_seek(file->source, file->source->size);
}

static cuflac_status read_libav(void *state, uint8_t *pcm, size_t capacity, size_t *samples)
{
    struct libav_reader *reader = state;
    if (reader->flac) {
        TRY(cf_input_read(reader->flac, pcm, capacity, samples, &reader->file.input->error));
        reader->file.samples_read += *samples;
    } else {
        TRY(cf_decoded_read(&reader->decoded, pcm, capacity, samples));
    }
    return *samples > 0 ? CUFLAC_OK : check_whole(reader);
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
        if (reader->unread.size == 0 && !reader->packets.is_at_end) {
            struct libav_packet packet = {0};
            status = cf_packets_take(&reader->packets, &packet);
            reader->unread = packet.bytes;
        }
        *count = (size_t)min_u64(size, reader->unread.size);
        if (*count > 0) {
            memcpy(to, reader->unread.data, *count);
            reader->unread = view_after(reader->unread, *count);
        }
    }
    if (status != CUFLAC_OK)
        *error = file->input->error;
    return status;
}

static cuflac_status open_flac(struct libav_reader *reader)
{
    struct input *input = reader->file.input;
    if (reader->file.flac_header_size == 0) {
        if (reader->file.stream.setup.size < STREAMINFO_SIZE)
            return DAMAGED(&reader->file, "it has no STREAMINFO");
        memcpy(reader->made_header, "fLaC\x80\0\0\x22", 8);
        memcpy(reader->made_header + 8, reader->file.stream.setup.data, STREAMINFO_SIZE);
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
    input->info.lost_pictures = inner->lost_pictures;
    TRY(cf_tags_take_inner(&input->tags, &inner->blocks));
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
static cuflac_status open_container(struct libav_reader *reader)
{
    struct libav_file *file = &reader->file;
    struct error *error = &file->input->error;
    file->end = file->source->size;
    if (!file->family->reads_last_tags)
        TRY(cf_loose_tags_read_last(file->source, file->tags, &file->end));
    cuflac_status own = file->family->read_header ? file->family->read_header(file) : CUFLAC_OK;
    struct error own_error = *error;
    cuflac_status status = load_module(file);
    if (status == CUFLAC_OK)
        status = file->module->open(file->source, file->start, file->end, file->family->demuxer,
                                    &reader->packets.demuxer, &file->stream);
    bool is_other_kind = error->cause == CUFLAC_CAUSE_LOSSY || file->stream.has_video;
    if (own == CUFLAC_OK || (status != CUFLAC_OK && is_other_kind))
        return status;
    *error = own_error;
    return own;
}

static cuflac_status read_chapters(struct libav_reader *reader)
{
    struct tags *tags = reader->file.tags;
    if (!tags->wanted && reader->file.stream.chapter_count > 0)
        cf_tags_note_lost(tags, "the chapters");
    for (uint32_t i = 0; tags->wanted && i < reader->file.stream.chapter_count; i++) {
        double start;
        const char *title = reader->file.module->chapter(reader->packets.demuxer, i, &start);
        TRY(cf_tags_place_chapter(tags, TAGS_OTHER, i, start, false));
        TRY(cf_tags_name_chapter(tags, TAGS_OTHER, i, view_of_string(title), NULL));
    }
    return CUFLAC_OK;
}

static void note_losses(struct libav_reader *reader)
{
    struct libav_file *file = &reader->file;
    if (file->stream.has_other_streams && file->stream.chapter_count == 0) /* MP4's are one */
        cf_tags_note_lost(file->tags, "the streams that are not audio");

    double padding = (double)MAX_PADDED_PACKET / file->input->info.format.rate;
    double unplayed = file->stream.seconds - file->edited_seconds;
    if (file->edited_seconds < 0 || (file->edited_seconds > 0 && unplayed > padding + TIME_SLACK)) {
        cf_warn(&file->input->options.warner,
                "an edit list has players skip or move some of the audio; all of it is encoded, "
                "in its stored order");
        cf_tags_note_quietly(file->tags, "the edit list");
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
    struct view start;
    TRY(cf_view_probed(&input->source, &start));
    const struct kind *kind = find_kind(start);
    *file = (struct libav_file){.input = input,
                                .source = &input->source,
                                .tags = &input->tags,
                                .family = kind->family,
                                .start = input->source.position,
                                .valid = UINT64_MAX,
                                .first_time = NAN};
    reader->packets.file = file;
    if (!input->source.seekable) {
        TRY(check_foreign_mode(input));
        TRY(cf_spool_open(&reader->spool, input, kind->extension));
    }
    TRY(open_container(reader));

    if (file->family->counts_samples)
        input->info.samples = file->stream.ticks;
    TRY(is_codec(file, "flac") ? open_flac(reader)
                               : cf_decoded_open(&reader->decoded, &reader->packets));

    /*
     * Checked this late for a file, so that a lossy one is refused as lossy and a mirror copies it.
     */
    TRY(check_foreign_mode(input));

    /* A stated length runs from time 0, and the first packet may come later. */
    double seconds = file->stream.seconds - (file->stream.ticks ? 0 : file->first_time);
    input->info.expected_samples =
        file->valid != UINT64_MAX
            ? file->valid
            : (uint64_t)fmin(fmax(seconds, 0) * input->info.format.rate, 0x1p48);
    note_losses(reader);
    return read_chapters(reader);
}

static void close_libav(void *state)
{
    struct libav_reader *reader = state;
    cf_input_close(reader->flac);
    cf_decoded_close(&reader->decoded);
    cf_packets_close(&reader->packets);
    if (reader->packets.demuxer)
        reader->file.module->close(reader->packets.demuxer);
    cf_spool_close(&reader->spool);
}

const struct format cf_libav_format = {probe, sizeof(struct libav_reader), open_libav, read_libav,
                                       .close = close_libav};
