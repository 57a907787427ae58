/* Recognises chunks, and what else may follow the audio. */
#include "formats/chunked/walk.h"

#include "formats/tags/id3.h"

enum {
    MAX_PROBED_ITEMS = 64,
    MAX_COPIED_HEADER = 8192
};

static bool is_printable(const uint8_t *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] < ' ' || text[i] > '~')
            return false;
    return true;
}

static const struct chunk_rule *find_rule(const struct dialect *dialect, const uint8_t *id)
{
    for (const struct chunk_rule *rule = dialect->rules; rule->id; rule++)
        if (memcmp(rule->id, id, 4) == 0)
            return rule;
    return NULL;
}

struct item cf_chunk_at(struct chunked_file *file, uint64_t offset)
{
    const struct dialect *dialect = file->dialect;
    uint32_t header_size = dialect->id_size + dialect->size_size;
    struct view header = cf_source_peek(file->source, offset, header_size);
    struct item chunk = {.kind = ITEM_END, .offset = offset, .body = offset + header_size};
    if (header.size < header_size || header_size == 0)
        return chunk;

    bool has_name = is_printable(header.data, 4);
    bool is_guid = dialect->id_size == 16 && (header.data[8] & 0xC0) == 0x80;
    chunk.kind = has_name || is_guid ? ITEM_CHUNK : ITEM_JUNK;
    memcpy(chunk.id, has_name ? (const char *)header.data : "????", 4);
    chunk.rule = find_rule(dialect, header.data);

    uint64_t size =
        load_number(header.data + dialect->id_size, dialect->size_size, dialect->big_endian);
    if (size < HUGE_SIZE && dialect->size_counts_header)
        size -= min_u64(size, header_size);
    chunk.size = min_u64(size, HUGE_SIZE);
    return chunk;
}

struct item cf_audio_item(const struct chunked_file *file, uint64_t end)
{
    return (struct item){ITEM_CHUNK, .body = file->audio_body, .size = end - file->audio_body};
}

uint64_t cf_item_next(struct chunked_file *file, const struct item *item)
{
    const struct dialect *dialect = file->dialect;
    uint64_t end = item->body + item->size;
    size_t padding = (size_t)(-item->size & (dialect->alignment - 1));
    if (item->kind != ITEM_CHUNK || padding == 0)
        return end;
    struct view next = cf_source_peek(file->source, end, padding + 4);
    bool starts_at_once = next.size == padding + 4 && is_printable(next.data, 3) &&
                          !find_rule(dialect, next.data + padding) &&
                          memcmp(next.data + padding, dialect->audio_id, 4) != 0;
    return starts_at_once ? end : end + min_u64(padding, next.size);
}

static bool is_header_copy(struct chunked_file *file, uint64_t offset, uint64_t size)
{
    if (size > MAX_COPIED_HEADER || !file->dialect->audio_id)
        return false;
    struct view copy = cf_source_peek(file->source, offset, size);
    return copy.size == size &&
           view_matches(view_after(copy, file->audio_chunk - file->start), file->dialect->audio_id);
}

struct item cf_item_at(struct chunked_file *file, uint64_t offset)
{
    struct item other = {ITEM_TAG, offset, offset, .size = cf_loose_tag_size(file->source, offset)};
    if (other.size > 0)
        return other;

    /* A second file, or a second chunk of audio, must not pass for a harmless chunk. */
    struct view start = cf_source_peek(file->source, offset, 4);
    other.kind = start.size == 0 ? ITEM_END : ITEM_JUNK;
    if (start.size == 4 && memcmp(start.data, file->first_bytes, 4) == 0) {
        other.size = file->audio_start - file->start;
        other.kind = is_header_copy(file, offset, other.size) ? ITEM_HEADER_COPY : ITEM_JUNK;
        return other;
    }
    struct item chunk = cf_chunk_at(file, offset);
    return chunk.kind == ITEM_CHUNK && strcmp(chunk.id, file->dialect->audio_id) != 0 ? chunk
                                                                                      : other;
}

/* Whether all of the item is there. An ID3v1 tag must also look like text, and not like audio. */
static bool is_whole(struct source *source, const struct item *item)
{
    uint64_t end = item->body + item->size;
    if (item->kind == ITEM_TAG && item->size == ID3V1_SIZE) {
        struct view tag = cf_source_peek(source, item->offset, ID3V1_SIZE);
        return tag.size == ID3V1_SIZE && (!view_matches(tag, "TAG") || cf_id3v1_is_text(tag));
    }
    return (source->seekable || end - source->position <= MAX_LOOKAHEAD) &&
           cf_source_peek(source, end - 1, 1).size == 1;
}

bool cf_items_reach_end(struct chunked_file *file, uint64_t offset)
{
    for (int count = 0; count < MAX_PROBED_ITEMS; count++) {
        struct item item = cf_item_at(file, offset);
        if (item.kind == ITEM_END)
            return true;
        if (item.kind == ITEM_JUNK)
            return count > 0 && cf_count_final_nulls(file->source, offset) > 0;
        if (!is_whole(file->source, &item))
            break;
        offset = cf_item_next(file, &item);
    }
    return false;
}
