/* An APE tag's items. Each has a size, flags and a name, and then text or bytes. */
#include "formats/tags/loose.h"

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
static void read_binary(struct tags *tags, const char *name, struct view value)
{
    char start[sizeof "cover art"];
    snprintf(start, sizeof start, "%.9s", name);
    if (!cf_text_equal_ignoring_case(start, "cover art")) {
        cf_tags_note_lost(tags, name);
        return;
    }
    const char *text = cf_tags_convert(tags, TAGS_APE, name, view_take_string(&value, 1), NULL);
    cf_tags_add_picture(tags, cf_picture_type_named(name), "", text, value);
}

void cf_ape_tag_read(struct tags *tags, struct view tag)
{
    /* Of several tags, the last is the newest, and is read first. */
    enum tag_kind kind = tags->has_ape ? TAGS_OTHER : TAGS_APE;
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
        if ((header[4] & 6) == ITEM_BINARY)
            read_binary(tags, (const char *)name.data, value);
        else
            cf_tags_add_list(tags, kind, (const char *)name.data, value, NULL);
    }
}
