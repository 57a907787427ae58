/* An APE tag's items: a size, flags, a name, and then text or bytes. */
#include "formats/tags/ape.h"

#include "base/bytes.h"
#include "base/text.h"
#include "formats/tags/names.h"

#include <stdio.h>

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
    char start[sizeof "cover art"], description[256];
    snprintf(start, sizeof start, "%.9s", name);
    if (!cf_text_equal_ignoring_case(start, "cover art")) {
        cf_tags_note_lost(tags, name);
        return CUFLAC_OK;
    }
    struct view label = view_to_null(value);
    snprintf(description, sizeof description, "%.*s", (int)label.size, label.data);
    return cf_tags_add_picture(tags, cf_picture_type_named(name), "", description,
                               view_after(value, label.size + 1));
}

cuflac_status cf_ape_tag_read(struct tags *tags, struct view tag)
{
    struct view rest = view_after(tag, view_matches(tag, "APETAGEX") ? APE_FOOTER_SIZE : 0);
    while (rest.size > APE_FOOTER_SIZE && !view_matches(rest, "APETAGEX")) {
        struct view name = view_to_null(view_after(rest, ITEM_HEADER_SIZE));
        struct view value = view_after(rest, ITEM_HEADER_SIZE + name.size + 1);
        size_t size = load_le32(rest.data);
        if (name.size == 0 && size == 0)
            break; /* padding */
        if (value.size == 0 || size > value.size) {
            cf_tags_note_broken(tags, "the APE tag");
            break;
        }
        bool is_binary = (rest.data[4] & 6) == ITEM_BINARY;
        rest = view_after(value, size);
        value.size = size;

        /* Version 2 is UTF-8, but old taggers wrote their system's encoding into either. */
        const char *charset = cf_text_is_utf8(value.data, size) ? "UTF-8" : NULL;
        TRY(is_binary ? read_binary(tags, (const char *)name.data, value)
                      : cf_tags_add_named(tags, (const char *)name.data, value, charset));
    }
    return CUFLAC_OK;
}
