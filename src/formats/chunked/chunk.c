/* Recognises chunks, and what else may follow the audio. */
#include "formats/chunked/chunk.h"

#include "base/bytes.h"
#include "formats/tags/id3.h"

#include <string.h>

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

cuflac_status cf_chunk_at(struct chunked_file *file, uint64_t offset, struct chunk *chunk,
                          bool *found)
{
    const struct dialect *dialect = file->dialect;
    uint32_t header_size = dialect->id_size + dialect->size_size;
    struct view view;
    TRY(cf_source_view(file->source, offset, header_size, &view));
    *chunk = (struct chunk){.offset = offset, .body = offset + header_size};
    *found = view.size == header_size && header_size > 0;
    if (!*found)
        return CUFLAC_OK;

    bool has_name = is_printable(view.data, 4);
    bool is_guid = dialect->id_size == 16 && (view.data[8] & 0xC0) == 0x80;
    memcpy(chunk->id, has_name ? (const char *)view.data : "????", 4);
    chunk->is_plausible = has_name || is_guid;
    chunk->rule = find_rule(dialect, view.data);

    uint64_t size =
        load_number(view.data + dialect->id_size, dialect->size_size, dialect->big_endian);
    if (size < HUGE_SIZE && dialect->size_counts_header)
        size -= min_u64(size, header_size);
    chunk->size = min_u64(size, HUGE_SIZE);
    return CUFLAC_OK;
}

cuflac_status cf_chunk_next(struct chunked_file *file, uint64_t body, uint64_t size, uint64_t *next)
{
    const struct dialect *dialect = file->dialect;
    size_t padding = (size_t)(-size & (dialect->alignment - 1));
    *next = body + size;
    if (padding == 0)
        return CUFLAC_OK;

    struct view view;
    TRY(cf_source_view(file->source, *next, padding + 4, &view));
    bool starts_at_once = view.size == padding + 4 && is_printable(view.data, 3) &&
                          !find_rule(dialect, view.data + padding) &&
                          memcmp(view.data + padding, dialect->audio_id, 4) != 0;
    if (!starts_at_once)
        *next += min_u64(padding, view.size);
    return CUFLAC_OK;
}

static cuflac_status is_header_copy(struct chunked_file *file, uint64_t offset, bool *is_copy)
{
    size_t size = (size_t)(file->audio_start - file->start);
    struct view view = {0};
    if (size <= MAX_COPIED_HEADER && file->dialect->audio_id)
        TRY(cf_source_view(file->source, offset, size, &view));
    *is_copy =
        view.data && view.size == size &&
        memcmp(view.data + (file->audio_chunk - file->start), file->dialect->audio_id, 4) == 0;
    return CUFLAC_OK;
}

static cuflac_status find_item(struct item *item, enum item_kind kind, uint64_t size)
{
    item->kind = kind;
    item->chunk.size = size;
    return CUFLAC_OK;
}

cuflac_status cf_item_at(struct chunked_file *file, uint64_t offset, struct item *item)
{
    *item = (struct item){.kind = ITEM_JUNK, .chunk = {.offset = offset, .body = offset}};
    TRY(cf_loose_tag_at(file->source, offset, &item->tag));
    if (item->tag.name)
        return find_item(item, ITEM_TAG, item->tag.size);
    struct view view;
    TRY(cf_source_view(file->source, offset, 4, &view));
    if (view.size == 0)
        return find_item(item, ITEM_END, 0);

    /* A second file, or a second chunk of audio, must not pass for a harmless chunk. */
    bool found;
    if (view.size == 4 && memcmp(view.data, file->first_bytes, 4) == 0) {
        TRY(is_header_copy(file, offset, &found));
        return found ? find_item(item, ITEM_HEADER_COPY, file->audio_start - file->start)
                     : CUFLAC_OK;
    }
    struct chunk chunk;
    TRY(cf_chunk_at(file, offset, &chunk, &found));
    if (found && chunk.is_plausible && strcmp(chunk.id, file->dialect->audio_id) != 0)
        *item = (struct item){.kind = ITEM_CHUNK, .chunk = chunk};
    return CUFLAC_OK;
}

cuflac_status cf_item_next(struct chunked_file *file, const struct item *item, uint64_t *next)
{
    *next = item->chunk.body + item->chunk.size;
    if (item->kind != ITEM_CHUNK)
        return CUFLAC_OK;
    return cf_chunk_next(file, item->chunk.body, item->chunk.size, next);
}

/* Whether the whole item is there. An ID3v1 tag must also look like text, to tell it from audio. */
static cuflac_status is_whole(struct chunked_file *file, const struct item *item, bool *whole)
{
    struct source *source = file->source;
    uint64_t end = item->chunk.body + item->chunk.size;
    struct view view;
    *whole = false;
    if (item->tag.read == cf_id3v1_read) {
        TRY(cf_source_view(source, item->chunk.offset, ID3V1_SIZE, &view));
        *whole = cf_id3v1_is_text(view);
    } else if (source->seekable || end - source->position <= MAX_LOOKAHEAD) {
        TRY(cf_source_view(source, end - 1, 1, &view));
        *whole = view.size == 1;
    }
    return CUFLAC_OK;
}

cuflac_status cf_items_reach_end(struct chunked_file *file, uint64_t offset, bool *reach)
{
    *reach = false;
    for (int count = 0; count < MAX_PROBED_ITEMS; count++) {
        struct item item;
        TRY(cf_item_at(file, offset, &item));
        if (item.kind == ITEM_END || item.kind == ITEM_JUNK) {
            size_t nulls = 0;
            if (count > 0)
                TRY(cf_count_final_nulls(file->source, offset, &nulls));
            *reach = item.kind == ITEM_END || nulls > 0;
            break;
        }
        bool whole;
        TRY(is_whole(file, &item, &whole));
        if (!whole)
            break;
        TRY(cf_item_next(file, &item, &offset));
    }
    return CUFLAC_OK;
}

cuflac_status cf_known_items_reach_end(struct chunked_file *file, uint64_t offset, bool *reach)
{
    *reach = false;
    struct item item;
    TRY(cf_item_at(file, offset, &item));
    if (item.kind == ITEM_JUNK || (item.kind == ITEM_CHUNK && !item.chunk.rule))
        return CUFLAC_OK;
    return cf_items_reach_end(file, offset, reach);
}

static void add_to_sieve(struct item_sieve *sieve, const uint8_t start[3], unsigned number)
{
    for (unsigned pair = 0; pair < 2; pair++) {
        uint64_t bit = (uint64_t)1 << (32 * pair + number % 32);
        sieve->as_first[start[pair]] |= bit;
        sieve->as_second[start[pair + 1]] |= bit;
    }
}

void cf_sieve_init(struct item_sieve *sieve, const struct chunked_file *file)
{
    const void *const loose[] = {"TAG", "ID3", "APE", file->first_bytes};
    unsigned count = 0;
    *sieve = (struct item_sieve){0};
    for (; count < sizeof loose / sizeof *loose; count++)
        add_to_sieve(sieve, loose[count], count);
    for (const struct chunk_rule *rule = file->dialect->rules; rule && rule->id; rule++)
        add_to_sieve(sieve, (const uint8_t *)rule->id, count++);
}

static bool may_start_item(const struct item_sieve *sieve, struct view rest)
{
    uint64_t items = (uint32_t)sieve->as_first[rest.data[0]];
    if (rest.size > 1)
        items &= sieve->as_second[rest.data[1]];
    if (rest.size > 2)
        items &= sieve->as_second[rest.data[2]] >> 32;
    return items != 0;
}

size_t cf_sieve_search(const struct item_sieve *sieve, struct view view)
{
    for (size_t at = 0; at <= view.size; at += 2) {
        while (at + 2 <= view.size &&
               !(sieve->as_first[view.data[at]] & sieve->as_second[view.data[at + 1]]))
            at += 2;
        for (size_t start = at - (at > 0); start <= at && start < view.size; start++)
            if (may_start_item(sieve, view_after(view, start)))
                return start;
    }
    return view.size;
}
