/* Goes from stream to stream of a file, and seeks among their frames. */
#include "flac/read/file.h"

#include "base/array.h"

#include <inttypes.h>

enum {
    FIRST_STEP_BACK = 16 << 10 /* about a frame */
};

const char *cf_flac_probe(struct view start)
{
    return view_matches(start, "fLaC") ? "FLAC" : view_matches(start, "OggS") ? "Ogg" : NULL;
}

static struct error *error_of(const struct flac_file *file)
{
    return file->options.file->error;
}

/* ---- Opening ---- */

/* Reads the metadata of the stream that comes next. */
static cuflac_status open_stream(struct flac_file *file, struct flac_metadata *metadata)
{
    struct source *source = file->is_ogg ? &file->ogg_stream : file->options.file;
    struct damage *damage = &file->options.damage;
    cuflac_status status = cf_flac_metadata_read(source, file->options.for_playing, metadata);
    if (damage->waiting && (status == CUFLAC_OK || status == CUFLAC_ERROR_INPUT))
        TRY(report_damage(damage, damage->waiting, error_of(file)));
    TRY(status);
    cf_reader_open(&file->reader, &file->options, source, metadata);
    file->has_md5 &= states_md5(&metadata->info);

    /* Ogg's mapping has the frames start on a page of their own. */
    bool is_at_page = file->ogg.body.size == 0 && source_arrived(source) == source->position;
    file->audio_page = file->is_ogg && is_at_page ? cf_ogg_page_end(&file->ogg) : 0;
    return CUFLAC_OK;
}

static cuflac_status add_link(struct flac_file *file, uint64_t start)
{
    return APPEND(file->chain, file->links, (struct chain_link){file->ogg.stream_offset, start})
               ? CUFLAC_OK
               : FAIL_MEMORY(error_of(file));
}

/* Opens a link of the chain, at whose first page the Ogg reader is. Its metadata is dropped. */
static cuflac_status open_link(struct flac_file *file, size_t link)
{
    struct flac_metadata metadata;
    cf_reader_stop(&file->reader);
    cf_source_restart(&file->ogg_stream);
    file->ogg.at_next_stream = false;
    file->link = link;
    cuflac_status status = open_stream(file, &metadata);
    struct pcm_format format = metadata.format;
    cf_flac_metadata_clear(&metadata);
    TRY(status);
    if (!same_format(&format, &file->metadata->format))
        return FAIL(error_of(file), CUFLAC_ERROR_INPUT,
                    "the format changes within the chain, to %" PRIu32 " channels of %" PRIu32
                    " bits at %" PRIu32 " Hz; split the file there",
                    format.channels, format.depth, format.rate);
    return CUFLAC_OK;
}

static cuflac_status open_next_link(struct flac_file *file)
{
    bool expects_all = file->reader.expected == UINT64_MAX;
    if (file->link + 1 == file->links)
        TRY(add_link(file, cf_flac_position(file)));
    file->is_lost = true;
    TRY(open_link(file, file->link + 1));
    file->is_lost = false;
    return expects_all ? cf_flac_expect(file, UINT64_MAX) : CUFLAC_OK;
}

cuflac_status cf_flac_open(struct flac_file *file, const struct flac_options *options,
                           struct flac_metadata *metadata)
{
    struct source *source = options->file;
    *metadata = (struct flac_metadata){0};
    *file = (struct flac_file){
        .options = *options,
        .metadata = metadata,
        .has_md5 = true,
        .ogg = {source, &file->options.damage, .takes_chain = options->takes_chain},
    };
    struct view start;
    TRY(cf_source_view(source, source->position, 4, &start));
    file->is_ogg = view_matches(start, "OggS");
    struct source_io pages = cf_ogg_stream_io(&file->ogg);
    cf_source_open(&file->ogg_stream, &pages, source->error);
    file->ogg_stream.read_size = SMALL_READ;

    TRY(open_stream(file, metadata));
    if (metadata->format.rate == 0 || metadata->format.depth < MIN_DEPTH)
        return FAIL(source->error, CUFLAC_ERROR_INPUT,
                    "the file is damaged: its STREAMINFO describes no audio");
    return add_link(file, 0);
}

void cf_flac_close(struct flac_file *file)
{
    cf_reader_stop(&file->reader);
    cf_source_close(&file->ogg_stream);
    cf_ogg_reader_clear(&file->ogg);
    free(file->chain);
    *file = (struct flac_file){0};
}

/* ---- Reading ---- */

/* After damage the reader can go on from where it is. After any other failure it takes a seek. */
static cuflac_status note_failure(struct flac_file *file, cuflac_status status)
{
    file->is_lost |= status != CUFLAC_OK && error_of(file)->cause != CUFLAC_CAUSE_DAMAGED_FLAC;
    return status;
}

static bool is_chain(const struct flac_file *file)
{
    return file->is_ogg && file->options.takes_chain;
}

uint64_t cf_flac_length(const struct flac_file *file)
{
    return is_chain(file) ? 0 : file->metadata->info.total_samples;
}

uint64_t cf_flac_position(const struct flac_file *file)
{
    return file->chain[file->link].start + cf_reader_position(&file->reader);
}

cuflac_status cf_flac_expect(struct flac_file *file, uint64_t samples)
{
    return note_failure(file, cf_reader_expect(&file->reader, samples));
}

cuflac_status cf_flac_read(struct flac_file *file, uint8_t *pcm, size_t capacity, size_t *samples)
{
    for (;;) {
        TRY(note_failure(file, cf_reader_read(&file->reader, pcm, capacity, samples)));
        if (*samples > 0 || !file->ogg.at_next_stream)
            return CUFLAC_OK;
        TRY(open_next_link(file));
    }
}

cuflac_status cf_flac_start(struct flac_file *file, uint64_t samples, struct gpu_pcm pcm)
{
    if (cf_flac_length(file) == 0) /* nothing would keep the samples within their room */
        pcm.address = NULL;
    return cf_reader_start(&file->reader, samples, pcm);
}

cuflac_status cf_flac_place(struct flac_file *file, size_t *samples)
{
    return cf_reader_place(&file->reader, samples);
}

/* ---- Seeking ---- */

static cuflac_status reopen_link(struct flac_file *file, size_t link)
{
    cf_reader_stop(&file->reader);
    TRY(cf_ogg_restart(&file->ogg, file->chain[link].offset));
    return open_link(file, link);
}

/*
 * Has the reader's source go on at an offset of the file, and gives the offset that this has there.
 */
static cuflac_status enter_at(struct flac_file *file, uint64_t *offset, bool *is_entered)
{
    *is_entered = true;
    if (!file->is_ogg)
        return CUFLAC_OK;
    cf_source_restart(&file->ogg_stream);
    TRY(cf_ogg_jump(&file->ogg, *offset, is_entered));
    *offset = 0;
    return CUFLAC_OK;
}

static struct frame_range range_of_link(const struct flac_file *file)
{
    const struct flac_reader *reader = &file->reader;
    bool has_next = file->link + 1 < file->links;
    struct frame_range range = {
        .file = file->options.file,
        .layout = &reader->layout,
        .first = reader->first,
        .end.offset = has_next ? file->chain[file->link + 1].offset : file->options.file->size,
        .may_end_sooner = is_chain(file) && !has_next,
    };
    if (reader->info.total_samples > 0 && !range.may_end_sooner)
        range.end.number = reader->first.number + reader->info.total_samples;
    if (file->is_ogg) {
        range.first = (struct frame_place){
            max_u64(file->audio_page, file->chain[file->link].offset), reader->first.number, 0};
    } else {
        range.seek_table = file->metadata->seek_table;
        range.seek_points = file->metadata->seek_points;
    }
    return range;
}

/*
 * Moves to the good frame of the present stream that holds its `sample`, or else to one before it.
 * If the bisection's guess is not confirmed, it goes back in steps that double. In Ogg it always
 * goes back, since a page can only be read from its start.
 */
static cuflac_status jump(struct flac_file *file, uint64_t sample)
{
    struct flac_reader *reader = &file->reader;
    TRY(cf_reader_inspect(reader));
    cf_reader_stop(reader);
    struct frame_range range = range_of_link(file);
    uint64_t number = reader->first.number + sample, guess;
    TRY(cf_bisect_frames(&range, number, &guess));

    bool is_first = false;
    for (uint64_t back = file->is_ogg ? LONGEST_PAGE : 0; !is_first;
         back = 2 * back + FIRST_STEP_BACK) {
        is_first = back >= guess - range.first.offset;
        uint64_t offset = is_first ? range.first.offset : guess - back;
        struct frame_place frame = {0};
        bool is_entered;
        TRY(enter_at(file, &offset, &is_entered));
        if (is_entered)
            TRY(cf_walk_frames(reader->source, &reader->layout, offset, number, &frame));
        if (frame.samples > 0 && frame.number >= reader->first.number) {
            cf_reader_go_to(reader, &frame, sample);
            return CUFLAC_OK;
        }
    }
    if (file->is_ogg)
        return reopen_link(file, file->link);
    cf_reader_go_to(reader, &reader->first, 0);
    return CUFLAC_OK;
}

/* Decoding the next frame costs less than a search for it, unless decoding has yet to start. */
static bool is_near(const struct flac_file *file, uint64_t sample)
{
    uint64_t position = cf_flac_position(file);
    return !file->is_lost && sample >= position &&
           sample - position <= (position > 0 ? file->reader.layout.max_block : 0);
}

static cuflac_status move_to(struct flac_file *file, uint64_t sample)
{
    size_t link = file->links - 1, searched = SIZE_MAX;
    while (file->chain[link].start > sample)
        link--;
    if (link == file->link && !file->is_lost &&
        cf_reader_move_within(&file->reader, sample - file->chain[link].start))
        return CUFLAC_OK;
    bool seeks = file->options.file->seekable;
    if (file->is_ogg && seeks && (link != file->link || file->is_lost))
        TRY(reopen_link(file, link));

    for (size_t count = 1; count > 0;) {
        if (seeks && searched != file->link && !is_near(file, sample))
            TRY(jump(file, sample - file->chain[file->link].start));
        searched = file->link;
        file->is_lost = false;
        uint64_t left = sample - cf_flac_position(file);
        if (left == 0)
            break;
        if (!seeks)
            TRY(cf_flac_expect(file, left));
        TRY(cf_flac_read(file, NULL, (size_t)min_u64(left, SIZE_MAX), &count));
    }
    return CUFLAC_OK;
}

cuflac_status cf_flac_seek(struct flac_file *file, uint64_t sample)
{
    struct damage *damage = &file->options.damage;
    uint64_t known = damage->count;
    damage->is_passed_over = true;
    cuflac_status status = move_to(file, min_u64(sample, INT64_MAX));
    damage->is_passed_over = false;
    file->is_lost = status != CUFLAC_OK;
    TRY(status);

    bool is_cut = damage->count > known && cf_flac_position(file) < sample;
    if (damage->salvages || !(is_cut || file->reader.silence > 0))
        return CUFLAC_OK;
    return report_damage_at(damage, is_cut ? "it is truncated" : "no good frame is",
                            is_cut ? cf_flac_position(file) : sample, error_of(file));
}

cuflac_status cf_flac_pass_damage(struct flac_file *file)
{
    if (file->is_lost) /* the damage is in the metadata of a chain's next stream */
        return FAIL(error_of(file), CUFLAC_ERROR_INPUT, "%s", error_of(file)->message);
    file->options.damage.is_passed_over = true;
    cuflac_status status = note_failure(file, cf_reader_fill(&file->reader));
    file->options.damage.is_passed_over = false;
    file->reader.silence = 0;
    return status;
}
