/*
 * Seeks in two steps. A bisection by frame headers guesses where the sample's frame is. It is only
 * a guess, because audio can look like a header and damage can hide one. So a walk from frame to
 * frame then confirms it by their checksums.
 */
#include "flac/read/file.h"

#include "base/array.h"
#include "codec/decode/framing.h"

#include <math.h>

enum {
    MAX_KEPT_PROBES = 256,
    PROBE_READ = 1024,         /* the least read, once a bisection proves to need many probes */
    FIRST_STRIDE = 16 << 10,   /* into an Ogg stream whose end is not known */
    FIRST_STEP_BACK = 16 << 10 /* about a frame */
};

#define NO_GUESS (-HUGE_VAL) /* is never plausible */

static bool holds(const struct frame_place *place, uint64_t number)
{
    return number >= place->number && number - place->number < place->samples;
}

/* ---- Bisection, by offsets in the file. In Ogg, the frames lie within its pages. ---- */

/* The wanted header is `low`, or starts behind that and before `limit`. */
struct bisection {
    uint64_t number;              /* of the wanted sample */
    struct frame_place low, high; /* the nearest known frames. A number of 0 in `high` is unknown */
    uint64_t limit;
    uint64_t start;      /* of the stream's frames */
    bool may_end_sooner; /* other streams of a chain may follow before the limit */
};

static struct bisection whole_stream(const struct flac_file *file, uint64_t number)
{
    bool has_next = file->link + 1 < file->links;
    uint64_t end = has_next ? file->chain[file->link + 1].offset : file->options.file->size;
    struct bisection all = {number, file->first, {.offset = end}, .limit = end};
    if (file->is_ogg)
        all.low = (struct frame_place){file->audio_page, file->first.number, 0};
    all.start = all.low.offset;
    all.may_end_sooner = file->is_ogg && !has_next;
    if (file->end > 0 && !all.may_end_sooner)
        all.high.number = file->first.number + file->info.total_samples;
    return all;
}

/* Narrows the range to a point that may be wrong. One outside the range is ignored. */
static void apply_point(struct bisection *range, uint64_t offset, uint64_t number)
{
    if (offset <= range->low.offset || offset >= range->limit ||
        number == FLAC__STREAM_METADATA_SEEKPOINT_PLACEHOLDER)
        return;
    *(number <= range->number ? &range->low : &range->high) =
        (struct frame_place){offset, number, 0};
    range->limit = range->high.offset;
}

/* The samples from a frame's start to the wanted frame's, if the blocks between are all alike. */
static double samples_to(const struct stream_layout *layout, const struct frame_place *frame,
                         uint64_t number)
{
    double block = max_u32(frame->samples > 0 ? frame->samples : layout->max_block, 1);
    return floor(((double)number - (double)frame->number) / block) * block;
}

/*
 * Draws a line through two frames, and aims half a frame before the wanted header, so that a scan
 * meets that one first. If only one frame is known, audio is assumed to shrink by half.
 */
static double interpolate(const struct stream_layout *layout, const struct frame_place *near,
                          const struct frame_place *far, uint64_t number)
{
    double samples = (double)far->number - (double)near->number;
    double bytes_per_sample = samples != 0 ? ((double)far->offset - (double)near->offset) / samples
                                           : (double)pcm_stride(&layout->format) / 2;
    double half_block = (near->samples > 0 ? near->samples : layout->max_block) / 2.0;
    return (double)near->offset +
           (samples_to(layout, near, number) - half_block) * bytes_per_sample;
}

/*
 * Takes the interpolated `guess` if that is plausible, and otherwise halves the plausible range.
 * Frames are hardly ever larger than their PCM, which limits how far the wanted one can be from
 * either bound. Where loud audio surrounds silence, that saves the costliest probes.
 */
static uint64_t choose_probe(const struct stream_layout *layout, const struct bisection *range,
                             uint64_t first, double guess)
{
    const struct frame_place *low = &range->low, *high = &range->high;
    double rate = 1.01 * (double)pcm_stride(&layout->format), from = (double)first;
    double to = fmin((double)low->offset + samples_to(layout, low, range->number) * rate,
                     (double)range->limit - 1);
    if (high->number > range->number)
        from = fmax(from, (double)high->offset + samples_to(layout, high, range->number) * rate);
    if (from > to + 1) { /* junk, or tiny frames that are mostly header */
        from = (double)first;
        to = (double)range->limit - 1;
    }
    bool is_plausible = guess >= from - layout->max_block * rate && guess <= to;
    uint64_t offset = (uint64_t)fmax(is_plausible ? guess : (from + to) / 2, (double)first);

    /* With short strides, a probe that gets into the next stream finds a number below `low`'s. */
    if (range->may_end_sooner)
        offset = min_u64(offset, first + (first - range->start) / 2 + FIRST_STRIDE);
    return offset;
}

/*
 * Interpolates between the last two frames that were found, which usually takes two to four probes.
 * After a probe that has not halved the distance to the sample, the next one halves the range.
 * What those find is kept, since the file is uneven and later seeks would need them again.
 */
static cuflac_status bisect(struct flac_file *file, struct bisection *range)
{
    const struct stream_layout *layout = &file->layout;
    uint64_t number = range->number, nearest = UINT64_MAX;
    struct frame_place *low = &range->low, last = *low;
    double guess = interpolate(layout, low, range->high.number > 0 ? &range->high : low, number);
    for (;;) {
        uint64_t first = low->offset + (low->samples > 0);
        if (holds(low, number) || first >= range->limit)
            return CUFLAC_OK;
        struct frame_place found;
        uint64_t offset = choose_probe(layout, range, first, guess);
        TRY(cf_find_header(file->options.file, layout, offset, range->limit, &found));

        bool is_in_order = found.samples > 0 && found.number >= low->number + low->samples;
        if (!is_in_order || found.number > number)
            range->limit = offset;
        if (is_in_order && guess == NO_GUESS && !file->is_ogg &&
            file->probe_count < MAX_KEPT_PROBES)
            (void)APPEND(file->probes, file->probe_count, found);

        uint64_t distance = max_u64(found.number, number) - min_u64(found.number, number);
        if (is_in_order && distance < nearest / 2) {
            nearest = distance;
            guess = interpolate(layout, &found, &last, number);
        } else {
            guess = NO_GUESS;
            file->options.file->read_size = PROBE_READ;
        }
        if (is_in_order)
            last = *(found.number <= number ? low : &range->high) = found;
    }
}

/*
 * Leaves the last header whose number is not beyond the wanted one in `low`. It starts from the
 * seek table and from what earlier seeks have found, and starts again without them if they mislead.
 */
static cuflac_status find_last_header(struct flac_file *file, struct bisection *range)
{
    const struct bisection all = *range;
    const struct block *table =
        file->is_ogg ? NULL : cf_blocks_find(&file->metadata->front, FLAC__METADATA_TYPE_SEEKTABLE);
    for (size_t at = 0; table && at + SEEK_POINT_SIZE <= table->length; at += SEEK_POINT_SIZE)
        apply_point(range, range->start + load_be64(table->data + at + 8),
                    load_be64(table->data + at));
    for (size_t i = 0; i < file->probe_count; i++)
        apply_point(range, file->probes[i].offset, file->probes[i].number);
    bool has_points = range->low.offset > all.low.offset || range->limit < all.limit;

    TRY(bisect(file, range));
    bool has_seen_both = range->low.samples > 0 && range->high.samples > 0;
    if (!has_points || holds(&range->low, range->number) || has_seen_both)
        return CUFLAC_OK;
    *range = all;
    return bisect(file, range);
}

/* ---- From frame to frame ---- */

/* Reads little more than the frame. Its size is 0 unless its checksum is good. */
static cuflac_status measure(struct flac_file *file, const struct frame_place *place,
                             uint32_t *size)
{
    const struct dsp *dsp = cf_dsp(cf_cpu_instruction_set());
    const struct stream_layout *layout = &file->layout;
    struct frame_header header = {place->number, place->samples, 0};
    struct view view = {0};
    size_t most = longest_frame(layout, place->samples) * 9 / 16; /* a verbatim frame fits */
    *size = 0;
    for (size_t wanted = 0; *size == 0 && view.size == wanted && wanted < most;) {
        wanted += (size_t)max_u64(wanted / 4, SMALL_READ);
        TRY(cf_source_view(file->source, place->offset, wanted, &view));
        *size = cf_measure_frame(dsp, layout, &header, view.data, view.size, view.size < wanted);
    }
    return CUFLAC_OK;
}

/*
 * Starts at the first header behind an offset in the file, and follows good frames up to the one
 * that holds `number`. Gives the last good one, or none if the first is bad or lies beyond.
 */
static cuflac_status walk(struct flac_file *file, uint64_t offset, uint64_t number,
                          struct frame_place *place)
{
    bool goes_on = true;
    *place = (struct frame_place){0};
    if (file->is_ogg) {
        TRY(cf_ogg_jump(&file->ogg, file->serial_number, offset, &goes_on));
        offset = 0;
    }
    uint64_t limit = offset + longest_frame(&file->layout, file->layout.max_block);
    while (goes_on && !holds(place, number)) {
        struct frame_place next;
        uint32_t size = 0;
        TRY(cf_find_header(file->source, &file->layout, offset, limit, &next));
        if (next.samples > 0 && next.number <= number)
            TRY(measure(file, &next, &size));
        if (size == 0)
            break;
        *place = next;
        TRY(cf_source_seek(file->source, next.offset));
        offset = next.offset + size;
        limit = offset + 1;
    }
    return CUFLAC_OK;
}

/* ---- Seeking ---- */

static cuflac_status reopen_link(struct flac_file *file, size_t link)
{
    cf_flac_stop(file);
    TRY(cf_ogg_restart(&file->ogg, file->chain[link].offset));
    return cf_flac_open_link(file, link);
}

/*
 * Goes to the good frame of the present stream that holds the sample, or else to one before it.
 * While the walk confirms no frame, it starts further back, in steps that double. In Ogg it always
 * starts a page back, since a page can only be read from its start.
 */
static cuflac_status jump(struct flac_file *file, uint64_t sample, bool *is_found)
{
    TRY(cf_flac_inspect(file));
    cf_flac_stop(file);
    uint64_t number = file->first.number + sample - file->start;
    struct bisection range = whole_stream(file, number);
    size_t read_size = file->options.file->read_size;
    cuflac_status status = find_last_header(file, &range);
    file->options.file->read_size = read_size;
    TRY(status);

    uint64_t guess = range.low.offset, offset = UINT64_MAX;
    for (uint64_t back = file->is_ogg ? MAX_PAGE_SIZE : 0; offset > range.start;
         back = 2 * back + FIRST_STEP_BACK) {
        struct frame_place frame;
        offset = guess - min_u64(back, guess - range.start);
        TRY(walk(file, offset, number, &frame));
        if (frame.samples > 0 && frame.number >= file->first.number) {
            *is_found = holds(&frame, number);
            cf_flac_go_to(file, &frame);
            return CUFLAC_OK;
        }
    }
    if (file->is_ogg)
        return reopen_link(file, file->link);
    cf_flac_go_to(file, &file->first);
    return CUFLAC_OK;
}

/* Decoding the next frame costs less than a search for it, unless decoding has yet to start. */
static bool is_near(const struct flac_file *file, uint64_t sample)
{
    return !file->is_lost && sample >= file->decoded &&
           sample - file->decoded <= (file->decoded > file->start ? file->layout.max_block : 0);
}

/* Afterwards the sample is at hand or in the next frame, unless the file has ended. */
static cuflac_status approach(struct flac_file *file, uint64_t sample, bool *is_in_next_frame)
{
    uint64_t first_at_hand = min_u64(file->position, file->decoded - file->samples);
    if (!file->is_lost && sample >= first_at_hand && sample <= file->decoded)
        return CUFLAC_OK;
    size_t link = file->links - 1, searched = SIZE_MAX;
    while (file->chain[link].start > sample)
        link--;
    bool seeks = file->options.file->seekable;
    if (!seeks)
        TRY(cf_flac_expect(file, sample - file->position));
    else if (file->is_ogg && (link != file->link || file->is_lost))
        TRY(reopen_link(file, link));

    for (;;) { /* each stream of a chain gets one jump */
        if (seeks && searched != file->link && !is_near(file, sample))
            TRY(jump(file, sample, is_in_next_frame));
        searched = file->link;
        file->is_lost = false;
        if (*is_in_next_frame || file->decoded >= sample || file->ended)
            return CUFLAC_OK;
        TRY(cf_flac_decode(file));
    }
}

cuflac_status cf_flac_seek(struct flac_file *file, uint64_t sample)
{
    uint64_t known_damage = file->damage_count;
    bool is_in_next_frame = false;
    file->ignores_damage = true;
    cuflac_status status = approach(file, min_u64(sample, INT64_MAX), &is_in_next_frame);
    file->ignores_damage = false;
    file->is_lost = status != CUFLAC_OK;
    TRY(status);

    file->position = is_in_next_frame ? sample : min_u64(sample, file->decoded);
    if (file->options.damage.salvages)
        return CUFLAC_OK;
    if (file->position < sample && file->damage_count > known_damage)
        return cf_flac_report(file, "it is truncated", file->position);
    if (file->position < file->decoded - file->samples)
        return cf_flac_report(file, "no good frame is", sample);
    return CUFLAC_OK;
}
