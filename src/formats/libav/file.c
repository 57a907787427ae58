/* The checks and ways of reading that the families share. */
#include "formats/libav/file.h"

#include "formats/tags/loose.h"

#include <inttypes.h>

enum {
    SUM_STEP = 256 << 10,
    MAX_PLAIN_HEADER = 116, /* an extensible WAV's, with a "fact" chunk and room for RF64's sizes */
    MAX_TAGS_SIZE = 48 << 20
};

cuflac_status cf_libav_copy(struct libav_file *file, uint64_t offset, void *to, size_t size)
{
    struct view view;
    if (offset > file->end || size > file->end - offset)
        return TRUNCATED(file);
    TRY(cf_source_view(file->source, offset, size, &view));
    memcpy(to, view.data, size);
    return CUFLAC_OK;
}

struct view cf_libav_peek_tags(struct libav_file *file, uint64_t from, uint64_t to)
{
    bool fits = to - from <= MAX_TAGS_SIZE;
    if (!fits)
        cf_tags_note_broken(file->tags, "the block of tags");
    return cf_source_peek(file->source, from, fits ? to - from : 0);
}

cuflac_status cf_libav_sum(struct libav_file *file, uint64_t from, uint64_t to, struct md5 *md5,
                           uint32_t *crc)
{
    if (to > file->end)
        return TRUNCATED(file);
    for (struct view view; from < to; from += view.size) {
        TRY(cf_source_view(file->source, from, (size_t)min_u64(to - from, SUM_STEP), &view));
        if (md5)
            cf_md5_add(md5, view.data, view.size);
        else
            *crc = file->module->crc32(*crc, view);
    }
    return CUFLAC_OK;
}

cuflac_status cf_libav_check_end(struct libav_file *file, uint64_t offset)
{
    if (offset > file->end)
        return TRUNCATED(file);
    uint64_t size = file->end - offset;
    struct view rest = cf_source_peek(file->source, offset, min_u64(size, SUM_STEP));
    if (rest.size == size && view_is_null(rest))
        return CUFLAC_OK;
    /* A tagger may have overwritten the end of a tag with a new one. */
    if (view_matches(rest, "APETAGEX") &&
        (size <= APE_FOOTER_SIZE || size < cf_ape_tag_size(rest))) {
        cf_tags_note_lost(file->tags, "the remains of an older APE tag");
        return CUFLAC_OK;
    }
    return REFUSE(file->input,
                  "there are %" PRIu64 " bytes behind the audio that are no tag: the file is "
                  "damaged, or another was joined to it",
                  size);
}

cuflac_status cf_libav_check_one_file(struct libav_file *file, uint64_t offset, size_t size)
{
    uint8_t first[sizeof(uint64_t)];
    TRY(cf_libav_copy(file, file->start, first, size));
    for (; offset < file->end; offset += SUM_STEP) {
        struct view view =
            cf_source_peek(file->source, offset, min_u64(file->end - offset, SUM_STEP + size - 1));
        const uint8_t *copy = view_find(view, first, size);
        if (copy)
            return cf_libav_check_end(file, offset + (uint64_t)(copy - view.data));
    }
    return CUFLAC_OK;
}

void cf_libav_note_wrapper(struct libav_file *file, uint64_t header, uint64_t trailer)
{
    if (header > MAX_PLAIN_HEADER || trailer > 1)
        cf_tags_note_lost(file->tags, "the stored chunks of the original file");
}
