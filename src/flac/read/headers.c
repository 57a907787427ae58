/* Scans for frame headers, and learns from the first ones how a stream numbers its frames. */
#include "flac/read/headers.h"

#include "codec/decode/framing.h"

enum {
    SCAN_SIZE = 1024,         /* small, since a seek reads up to this much beyond each header */
    INSPECTED_BYTES = 4 << 20 /* more than any frame that an encoder makes */
};

_Static_assert((int)VIEW_SLACK >= (int)READER_SLACK, "headers are read straight from a view");

cuflac_status cf_find_header(struct source *source, const struct stream_layout *layout,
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

/*
 * Gives the stream's fixed block size, or 0 if its blocks vary.
 *
 * A header normally has the frame's number, unless a bit says that it has the sample's. Files from
 * before that bit existed number their samples without saying so. libFLAC recognises them by a
 * range of block sizes in STREAMINFO, but some encoders state a range for fixed blocks too. So the
 * numbers in two consecutive headers decide.
 */
static cuflac_status find_block_size(struct source *source, const struct stream_layout *any,
                                     uint64_t offset, uint32_t *block_size)
{
    uint64_t limit = offset + INSPECTED_BYTES;
    struct frame_place last = {0}, next;
    *block_size = 0;
    for (;; last = next, offset = next.offset + 1) {
        TRY(cf_find_header(source, any, offset, limit, &next));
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
    const struct stream_layout any = any_blocks(layout);
    struct frame_place found;
    struct view sync;
    TRY(cf_find_header(source, &any, first->offset, first->offset + 1, &found));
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
