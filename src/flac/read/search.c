/* Scans for frame headers: at a stream's start, by bisection, and from one frame to the next. */
#include "flac/read/search.h"

#include "base/bytes.h"
#include "codec/decode/framing.h"

#include <FLAC/format.h>
#include <math.h>

enum {
    SCAN_SIZE = 4096,
    INSPECTED_BYTES = 4 << 20, /* more than any frame that an encoder makes */
    FIRST_STRIDE = 64 << 10    /* into a stream whose end is not known */
};

_Static_assert((int)VIEW_SLACK >= (int)READER_SLACK, "headers are read straight from a view");

/* Gives the first header that starts at `offset` or later, and before `limit`, if there is one. */
static cuflac_status find_header(struct source *source, const struct stream_layout *layout,
                                 uint64_t offset, uint64_t limit, struct frame_place *place)
{
    *place = (struct frame_place){0};
    for (size_t scanned = 1; scanned > 0 && offset < limit; offset += scanned) {
        struct view view;
        scanned = (size_t)min_u64(limit - offset, SCAN_SIZE - LONGEST_HEADER);
        TRY(cf_source_view(source, offset, scanned + LONGEST_HEADER - 1, &view));
        scanned = (size_t)min_u64(scanned, view.size);
        const uint8_t *end = view.data + scanned;
        for (const uint8_t *at = view.data; (at = memchr(at, 0xFF, (size_t)(end - at))); at++) {
            struct frame_header header;
            size_t before = (size_t)(at - view.data);
            if (cf_peek_header(layout, at, view.size - before, &header)) {
                *place = (struct frame_place){offset + before, header.first_sample, header.samples};
                return CUFLAC_OK;
            }
        }
    }
    return CUFLAC_OK;
}

/* ---- The first frames ---- */

/*
 * A header that does not say that blocks vary counts frames, except in files from before it could
 * say so, where it counts samples. libFLAC tells the two apart by whether STREAMINFO states one
 * block size, but some encoders state a range for fixed blocks. So two headers in a row decide.
 * Gives 0 unless they count frames.
 */
static cuflac_status find_block_size(struct source *source, const struct stream_layout *any,
                                     uint64_t offset, uint32_t *block_size)
{
    uint64_t limit = offset + INSPECTED_BYTES;
    struct frame_place last = {0}, next;
    *block_size = 0;
    for (;; last = next, offset = next.offset + 1) {
        TRY(find_header(source, any, offset, limit, &next));
        if (next.samples == 0 || (last.samples > 0 && next.number == last.number + last.samples))
            return CUFLAC_OK;
        if (last.samples >= next.samples && next.number == last.number + 1) {
            *block_size = last.samples;
            return CUFLAC_OK;
        }
    }
}

cuflac_status cf_inspect_first_frames(struct source *source, struct stream_layout *layout,
                                      struct frame_place *first)
{
    /* This layout takes any block size, and leaves each number as its header has it. */
    const struct stream_layout any = {layout->format, 0, FLAC__MAX_BLOCK_SIZE};
    struct frame_place found;
    struct view sync;
    TRY(find_header(source, &any, first->offset, first->offset + 1, &found));
    TRY(cf_source_view(source, first->offset, 2, &sync));
    bool says_variable = found.samples > 0 && sync.data[1] & 1;
    bool is_as_stated = layout->min_block == layout->max_block && layout->max_block > 0 &&
                        found.samples == layout->max_block;

    uint32_t block_size = 0;
    if (!says_variable && !is_as_stated)
        TRY(find_block_size(source, &any, first->offset, &block_size));
    if (block_size > 0)
        layout->min_block = layout->max_block = block_size;
    bool counts_frames = !says_variable && layout->min_block == layout->max_block;
    first->number = found.number * (counts_frames ? layout->max_block : 1);
    first->samples = found.samples;
    return CUFLAC_OK;
}

/* ---- Bisection ---- */

/* The wanted header is `low`, or starts behind that and before `limit`. */
struct bounds {
    struct frame_place low, high; /* the nearest that are known on either side */
    uint64_t limit;
    struct frame_place probes[2]; /* the last header that was found, and the one before */
    bool is_in_gap;       /* the last probe met no header before `high`: a long frame, or a hole */
    uint64_t nearest;     /* the distance in samples from the last good probe */
    uint32_t poor_probes; /* since that one */
};

/* Placeholders, and any other points that lie outside the bounds, are passed over. */
static void apply_seek_table(const struct frame_range *range, uint64_t number,
                             struct bounds *bounds)
{
    for (size_t i = 0; i < range->seek_points; i++) {
        const uint8_t *bytes = range->seek_table + i * FLAC__STREAM_METADATA_SEEKPOINT_LENGTH;
        struct frame_place point = {range->first.offset + load_be64(bytes + 8), load_be64(bytes),
                                    0};
        if (point.offset <= bounds->low.offset || point.offset >= bounds->limit ||
            point.number == FLAC__STREAM_METADATA_SEEKPOINT_PLACEHOLDER)
            continue;
        *(point.number <= number ? &bounds->low : &bounds->high) = point;
        bounds->limit = bounds->high.offset;
    }
}

/*
 * Where a line through two frames puts the middle of the frame before the wanted one, so that a
 * scan from there meets the wanted header first. With one frame, audio is taken to shrink by half.
 */
static double aim(const struct frame_range *range, const struct frame_place *near,
                  const struct frame_place *far, uint64_t number)
{
    double samples = (double)far->number - (double)near->number;
    double bytes_per_sample = samples != 0 ? ((double)far->offset - (double)near->offset) / samples
                                           : (double)pcm_stride(&range->layout->format) / 2;
    double block = max_u32(near->samples > 0 ? near->samples : range->layout->max_block, 1);
    double blocks = floor(((double)number - (double)near->number) / block) - 0.5;
    return (double)near->offset + blocks * block * bytes_per_sample;
}

/* The last two probes know the bit rate best, unless they point outside the bounds. */
static uint64_t interpolate(const struct frame_range *range, const struct bounds *bounds,
                            uint64_t number)
{
    const struct frame_place *low = &bounds->low;
    double start = (double)low->offset, limit = (double)bounds->limit;
    double offset = aim(range, &bounds->probes[0], &bounds->probes[1], number);
    if (bounds->probes[1].samples == 0 || offset < start || offset >= limit)
        offset =
            aim(range, low, bounds->high.number > number ? &bounds->high : &range->first, number);
    return (uint64_t)(offset < start ? start : offset < limit ? offset : (start + limit) / 2);
}

/*
 * Interpolation usually takes two to four probes. After two in a row that have not halved the
 * distance to the sample, the next probe halves the bounds, which keeps the worst case logarithmic.
 * `first` is the least offset that is left.
 */
static uint64_t choose_probe(const struct frame_range *range, const struct bounds *bounds,
                             uint64_t number, uint64_t first)
{
    uint64_t offset = max_u64(first, interpolate(range, bounds, number));
    if (bounds->poor_probes % 3 == 2)
        offset = first + (bounds->limit - first) / 2;
    if (bounds->is_in_gap) /* the steps back from `high` double */
        offset =
            bounds->limit - min_u64(bounds->high.offset - bounds->limit, bounds->limit - first);
    /* With short strides, a probe that gets into the next stream finds a number below `low`'s. */
    if (range->may_end_sooner)
        offset = min_u64(offset, first + (first - range->first.offset) / 2 + FIRST_STRIDE);
    return offset;
}

/* `found` is the first header between the probe's offset and the limit, if there is one. */
static void learn(struct bounds *bounds, uint64_t number, uint64_t offset, struct frame_place found)
{
    bool is_in_order =
        found.samples > 0 && found.number >= bounds->low.number + bounds->low.samples;
    if (is_in_order)
        *(found.number <= number ? &bounds->low : &bounds->high) = found;
    if (!is_in_order || found.number > number)
        bounds->limit = offset;
    bounds->probes[1] = is_in_order ? bounds->probes[0] : (struct frame_place){0};
    bounds->probes[0] = found;
    bounds->is_in_gap = found.samples == 0 && bounds->high.samples > 0;

    uint64_t distance = max_u64(found.number, number) - min_u64(found.number, number);
    if (is_in_order && distance < bounds->nearest / 2) {
        bounds->nearest = distance;
        bounds->poor_probes = 0;
    } else if (!bounds->is_in_gap) {
        bounds->poor_probes++;
    }
}

static cuflac_status narrow(const struct frame_range *range, uint64_t number, struct bounds *bounds)
{
    for (;;) {
        uint64_t first = bounds->low.offset + (bounds->low.samples > 0);
        if (frame_holds(&bounds->low, number) || first >= bounds->limit)
            return CUFLAC_OK;
        struct frame_place found;
        uint64_t offset = choose_probe(range, bounds, number, first);
        TRY(find_header(range->file, range->layout, offset, bounds->limit, &found));
        learn(bounds, number, offset, found);
    }
}

cuflac_status cf_bisect_frames(const struct frame_range *range, uint64_t number, uint64_t *offset)
{
    const struct bounds all = {
        .low = range->first, .high = range->end, .limit = range->end.offset, .nearest = UINT64_MAX};
    struct bounds bounds = all;
    apply_seek_table(range, number, &bounds);
    TRY(narrow(range, number, &bounds));
    bool has_seen_both = bounds.low.samples > 0 && bounds.high.samples > 0;
    if (range->seek_points > 0 && !frame_holds(&bounds.low, number) &&
        !has_seen_both) { /* the table may be wrong */
        bounds = all;
        TRY(narrow(range, number, &bounds));
    }
    *offset = bounds.low.offset;
    return CUFLAC_OK;
}

/* ---- From frame to frame ---- */

/* Reads little more than the frame. Its size is 0 unless its checksum is good. */
static cuflac_status measure(struct source *source, const struct stream_layout *layout,
                             const struct frame_place *place, uint32_t *size)
{
    const struct dsp *dsp = cf_dsp(cf_cpu_instruction_set());
    struct frame_header header = {place->number, place->samples, 0};
    struct view view = {0};
    size_t most = longest_frame(layout, place->samples) * 9 / 16; /* a verbatim frame fits */
    *size = 0;
    for (size_t wanted = 0; *size == 0 && view.size == wanted && wanted < most;) {
        wanted += (size_t)max_u64(wanted / 4, SCAN_SIZE);
        TRY(cf_source_view(source, place->offset, wanted, &view));
        *size = cf_measure_frame(dsp, layout, &header, view.data, view.size, view.size < wanted);
    }
    return CUFLAC_OK;
}

cuflac_status cf_walk_frames(struct source *source, const struct stream_layout *layout,
                             uint64_t offset, uint64_t number, struct frame_place *place)
{
    uint64_t limit = offset + longest_frame(layout, layout->max_block);
    *place = (struct frame_place){0};
    while (!frame_holds(place, number)) {
        struct frame_place next;
        uint32_t size = 0;
        TRY(find_header(source, layout, offset, limit, &next));
        if (next.samples > 0 && next.number <= number)
            TRY(measure(source, layout, &next, &size));
        if (size == 0)
            break;
        *place = next;
        TRY(cf_source_seek(source, next.offset));
        offset = next.offset + size;
        limit = offset + 1;
    }
    return CUFLAC_OK;
}
