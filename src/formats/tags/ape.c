/* An APE tag's items: a size, flags, a name, and then text or bytes. */
#include "formats/tags/ape.h"

#include "base/bytes.h"
#include "base/text.h"
#include "formats/tags/names.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    ITEM_HEADER_SIZE = 8,
    ITEM_BINARY = 2
};

uint64_t cf_ape_tag_size(struct view footer)
{
    if (footer.size < APE_FOOTER_SIZE || !view_matches(footer, "APETAGEX") ||
        load_le32(footer.data + 12) < APE_FOOTER_SIZE)
        return 0;
    return (uint64_t)load_le32(footer.data + 12) + (footer.data[23] & 0x80 ? APE_FOOTER_SIZE : 0);
}

/* A picture starts with a file's name, which some taggers use for a description. */
static cuflac_status read_binary(struct tags *tags, const char *name, struct view value)
{
    char start[sizeof "cover art"], *description;
    snprintf(start, sizeof start, "%.9s", name);
    if (!cf_text_equal_ignoring_case(start, "cover art")) {
        cf_tags_note_lost(tags, name);
        return CUFLAC_OK;
    }
    TRY(cf_tags_convert(tags, TAGS_APE, name, view_take_string(&value, 1), NULL, &description));
    cuflac_status status =
        cf_tags_add_picture(tags, cf_picture_type_named(name), "", description, value);
    free(description);
    return status;
}

bool cf_ape_is_remains(struct view start, uint64_t size)
{
    return view_matches(start, "APETAGEX") &&
           (size <= APE_FOOTER_SIZE || size < cf_ape_tag_size(start));
}

cuflac_status cf_ape_tag_read(struct tags *tags, struct view tag)
{
    enum tag_kind kind = tags->has_ape ? TAGS_OTHER : TAGS_APE; /* the last tag is read first */
    tags->has_ape = true;
    struct view rest = view_after(tag, view_matches(tag, "APETAGEX") ? APE_FOOTER_SIZE : 0);
    while (rest.size > ITEM_HEADER_SIZE && !view_matches(rest, "APETAGEX")) {
        const uint8_t *header = view_take(&rest, ITEM_HEADER_SIZE).data;
        struct view name = view_take_string(&rest, 1);
        size_t size = load_le32(header);
        if (name.size == 0 && size == 0)
            break; /* padding */
        if (rest.size == 0 || size > rest.size) {
            cf_tags_note_broken(tags, "the APE tag");
            break;
        }
        /* Old taggers wrote their system's encoding into either version, so none is declared. */
        struct view value = view_take(&rest, size);
        TRY((header[4] & 6) == ITEM_BINARY
                ? read_binary(tags, (const char *)name.data, value)
                : cf_tags_add_list(tags, kind, (const char *)name.data, value, NULL));
    }
    return CUFLAC_OK;
}
