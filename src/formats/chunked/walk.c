/* The one walk over chunks that serves every container, from a file or a pipe. */
#include "formats/chunked/walk.h"

#include "formats/chunked/foreign.h"
#include "formats/tags/id3.h"

#include <inttypes.h>
#include <string.h>

/* doc/formats.md states these. */
enum {
    MAX_HEADER_SIZE = 256 << 20,
    MAX_CHUNKS = 65536,
    MAX_FORMAT_CHUNK_SIZE = 1 << 20,
    MAX_TAG_SIZE = 24 << 20,
    SECTOR_SIZE = 512
};

static cuflac_status refuse_truncated(struct input *input)
{
    return REFUSE(input, "truncated: the input ends within its header, before any audio");
}

static cuflac_status count_chunk(struct input *input)
{
    if (++input->chunk_count > MAX_CHUNKS)
        return REFUSE(input, "the file is damaged: it has more than %d chunks", MAX_CHUNKS);
    return CUFLAC_OK;
}

/* Checks the end of something that comes before the audio, without reading up to it. */
static cuflac_status check_header_end(struct input *input, const char *name, uint64_t end)
{
    if (end > MAX_HEADER_SIZE)
        return REFUSE(input,
                      "the header is damaged: with its \"%s\" part it would be over the limit of "
                      "%d MiB",
                      name, MAX_HEADER_SIZE >> 20);
    return end > input->source.size ? refuse_truncated(input) : CUFLAC_OK;
}

static cuflac_status view_whole(struct input *input, uint64_t offset, size_t size,
                                struct view *view)
{
    TRY(cf_source_view(&input->source, offset, size, view));
    return view->size == size ? CUFLAC_OK : refuse_truncated(input);
}

cuflac_status cf_walk_read_id3(struct input *input, const struct chunk *chunk, struct view body)
{
    (void)chunk;
    return cf_id3v2_read(&input->tags, body);
}

static cuflac_status read_id3v1(struct input *input, const struct chunk *chunk, struct view body)
{
    (void)chunk;
    return cf_id3v1_read(&input->tags, body);
}

static cuflac_status read_chunk(struct input *input, const struct chunk *chunk, const char *name)
{
    enum chunk_role role = chunk->rule ? chunk->rule->role : CHUNK_CONTENT;
    struct view body;
    if (role == CHUNK_FILLER || (chunk->size == 0 && role != CHUNK_FORMAT))
        return CUFLAC_OK;
    if (!chunk->rule || !chunk->rule->read || (role == CHUNK_TAGS && !input->tags.wanted)) {
        cf_tags_note_lost(&input->tags, name);
        return CUFLAC_OK;
    }
    if (role != CHUNK_TAGS) {
        if (chunk->size > MAX_FORMAT_CHUNK_SIZE)
            return REFUSE(input, "the header is damaged: its \"%s\" chunk claims %" PRIu64 " bytes",
                          name, chunk->size);
        TRY(view_whole(input, chunk->body, (size_t)chunk->size, &body));
        return chunk->rule->read(input, chunk, body);
    }
    /* Of a tag that is too large, the start is still worth having. */
    TRY(cf_source_view(&input->source, chunk->body, (size_t)min_u64(chunk->size, MAX_TAG_SIZE),
                       &body));
    if (chunk->size > MAX_TAG_SIZE)
        cf_tags_note_broken(&input->tags, name);
    return chunk->rule->read(input, chunk, body);
}

static cuflac_status read_format(struct input *input, const struct chunk *chunk)
{
    struct header *header = &input->header, before = *header;
    TRY(read_chunk(input, chunk, chunk->id));
    header->format_offset = chunk->body;
    if (before.has_format && (memcmp(&before.format, &header->format, sizeof before.format) != 0 ||
                              before.storage.width != header->storage.width ||
                              before.storage.big_endian != header->storage.big_endian))
        return REFUSE(input, "the header is damaged: it has two different formats");
    return CUFLAC_OK;
}

static cuflac_status visit_chunk(struct input *input, const struct chunk *chunk)
{
    TRY(count_chunk(input));
    TRY(cf_foreign_keep_chunk(input, chunk));
    if (chunk->rule && chunk->rule->role == CHUNK_FORMAT)
        return read_format(input, chunk);
    char name[sizeof chunk->id];
    memcpy(name, chunk->id, sizeof name);
    for (size_t end = 3; end > 0 && name[end] == ' '; end--)
        name[end] = '\0';
    return read_chunk(input, chunk, name);
}

/* An item that is not a chunk is read as if it were one. */
static cuflac_status visit_item(struct input *input, const struct item *item)
{
    static const struct chunk_rule rules[] = {
        [ITEM_ID3V1] = {"ID3v1", CHUNK_TAGS, read_id3v1},
        [ITEM_ID3V2] = {"ID3v2", CHUNK_TAGS, cf_walk_read_id3},
        [ITEM_APE_TAG] = {"APE tag", CHUNK_CONTENT, NULL},
        [ITEM_HEADER_COPY] = {"", CHUNK_FILLER, NULL},
    };
    if (item->kind == ITEM_CHUNK)
        return visit_chunk(input, &item->chunk);
    TRY(count_chunk(input));
    input->is_irregular = true;
    struct chunk chunk = item->chunk;
    chunk.rule = &rules[item->kind];
    return read_chunk(input, &chunk, chunk.rule->id);
}

/* Goes past a chunk's body and padding. `whole` is false if the input ends within the body. */
static cuflac_status pass_item(struct input *input, const struct item *item, bool *whole)
{
    struct source *source = &input->source;
    uint64_t end = item->chunk.body + item->chunk.size, next;
    TRY(cf_source_seek(source, end));
    *whole = source->position == end;
    TRY(cf_item_next(input, item, &next));
    if (item->kind == ITEM_CHUNK && (next - item->chunk.body) % input->header.dialect->alignment)
        input->is_irregular = true;
    return cf_source_seek(source, next);
}

static cuflac_status visit_header_item(struct input *input, const struct item *item)
{
    const char *name = item->kind == ITEM_CHUNK ? item->chunk.id : "ID3";
    TRY(check_header_end(input, name, item->chunk.body + item->chunk.size));
    TRY(visit_item(input, item));
    bool whole;
    TRY(pass_item(input, item, &whole));
    return whole ? CUFLAC_OK : refuse_truncated(input);
}

cuflac_status cf_walk_prefix(struct input *input)
{
    for (;;) {
        struct view view;
        uint64_t offset = input->source.position;
        TRY(cf_source_view(&input->source, offset, ID3V2_HEADER_SIZE, &view));
        struct item tag = {ITEM_ID3V2, {.body = offset, .size = cf_id3v2_size(view)}};
        if (tag.chunk.size > 0) {
            TRY(visit_header_item(input, &tag));
        } else if (offset > 0 && view.size > 0 && view.data[0] == 0) {
            /* Padding that the tag's size leaves out. */
            TRY(count_chunk(input));
            TRY(cf_source_seek(&input->source, offset + 1));
        } else {
            return CUFLAC_OK;
        }
    }
}

/* The format may follow the audio. A pipe must then be short enough to hold in memory. */
static cuflac_status find_late_format(struct input *input, struct chunk chunk)
{
    TRY(cf_source_hold_rest(&input->source));
    if (!input->source.seekable)
        return REFUSE(input, "the format does not come before the audio, as it must on a pipe; "
                             "give the file's name instead");
    TRY(cf_foreign_give_up(input, "the format comes after the audio"));
    for (bool found = true; found;) {
        if (chunk.rule && chunk.rule->role == CHUNK_FORMAT)
            return read_format(input, &chunk);
        uint64_t next;
        TRY(count_chunk(input));
        TRY(cf_chunk_next(input, chunk.body, chunk.size, &next));
        TRY(cf_chunk_at(input, next, &chunk, &found));
    }
    return REFUSE(input, "the header is damaged: it has no format chunk");
}

static cuflac_status read_audio_chunk(struct input *input, const struct chunk *chunk)
{
    struct header *header = &input->header;
    const struct dialect *dialect = header->dialect;
    if (!header->has_format)
        TRY(find_late_format(input, *chunk));

    header->audio_chunk = chunk->offset;
    header->audio_body = chunk->body;
    header->audio_start = chunk->body + dialect->audio_prefix_size;
    header->audio_size = chunk->size;
    header->has_32_bit_size = dialect->size_size == 4;
    struct view prefix;
    TRY(view_whole(input, chunk->body, dialect->audio_prefix_size, &prefix));
    if (dialect->read_audio)
        TRY(dialect->read_audio(input, prefix.data));
    if (header->audio_size < HUGE_SIZE)
        header->audio_size -= min_u64(header->audio_size, header->audio_start - chunk->body);
    return CUFLAC_OK;
}

static cuflac_status walk_to_audio(struct input *input)
{
    const struct dialect *dialect = input->header.dialect;
    TRY(cf_source_seek(&input->source, input->header.start + dialect->opening_size));
    for (;;) {
        struct item item = {.kind = ITEM_CHUNK};
        bool found;
        TRY(cf_chunk_at(input, input->source.position, &item.chunk, &found));
        if (!found)
            return refuse_truncated(input);
        if (strcmp(item.chunk.id, dialect->audio_id) == 0)
            return read_audio_chunk(input, &item.chunk);
        TRY(visit_header_item(input, &item));
    }
}

cuflac_status cf_walk_header(struct input *input)
{
    struct header *header = &input->header;
    const struct dialect *dialect = header->dialect;
    header->start = input->source.position;
    TRY(cf_foreign_keep(input, header->start, dialect->opening_size, 0));

    struct view opening;
    TRY(view_whole(input, header->start, dialect->opening_size, &opening));
    memcpy(header->magic, opening.data, sizeof header->magic);
    if (dialect->read_opening)
        TRY(dialect->read_opening(input, opening.data));
    if (dialect->audio_id)
        TRY(walk_to_audio(input));

    TRY(check_header_end(input, "audio offset", header->audio_start));
    TRY(cf_foreign_keep(input, header->audio_chunk, header->audio_start - header->audio_chunk, 0));
    TRY(cf_source_seek(&input->source, header->audio_start));
    return input->source.position == header->audio_start ? CUFLAC_OK : refuse_truncated(input);
}

static cuflac_status refuse_excess(struct input *input)
{
    return REFUSE(input,
                  "there is audio beyond the declared size of %" PRIu64 " bytes, or other data "
                  "that cannot be told from it; --ignore-chunk-sizes encodes it all",
                  input->header.audio_size);
}

/* Whether the rest of the input is too little, or too empty, to be audio. */
static cuflac_status is_harmless(struct input *input, bool follows_audio, bool *harmless)
{
    const struct header *header = &input->header;
    struct source *source = &input->source;
    size_t stride = stored_stride(&header->storage, &header->format), nulls;
    TRY(cf_count_final_nulls(input, source->position, &nulls));
    uint64_t left = source->size - source->position;
    if (follows_audio)
        *harmless =
            left < stride || nulls % stride != 0 || (nulls && source->size % SECTOR_SIZE == 0);
    else
        *harmless = left < header->dialect->id_size + header->dialect->size_size || nulls > 0;
    return CUFLAC_OK;
}

/*
 * Junk is forgiven as the remains of a known chunk, up to where the container says that it ends.
 * Directly after the audio it may be audio itself, whatever the container says.
 */
static cuflac_status pass_junk(struct input *input, bool follows_audio, bool follows_known)
{
    struct source *source = &input->source;
    input->is_irregular = true;
    bool harmless;
    TRY(is_harmless(input, follows_audio, &harmless));
    if (harmless)
        return cf_source_seek(source, source->size);
    if (!follows_known || source->position >= input->header.stated_end)
        return refuse_excess(input);
    cf_tags_note_broken(&input->tags, "the last chunk");
    return cf_source_seek(source, input->header.stated_end);
}

cuflac_status cf_walk_trailer(struct input *input, uint64_t audio_end)
{
    const struct header *header = &input->header;
    struct source *source = &input->source;
    struct item item = {ITEM_CHUNK,
                        {.body = header->audio_body, .size = audio_end - header->audio_body}};
    bool whole;
    TRY(pass_item(input, &item, &whole));

    for (bool follows_audio = true, follows_known = false;; follows_audio = false) {
        TRY(cf_item_at(input, source->position, &item));
        if (item.kind == ITEM_END)
            return CUFLAC_OK;
        if (item.kind == ITEM_JUNK) {
            TRY(pass_junk(input, follows_audio, follows_known));
            follows_known = false;
            continue;
        }
        bool is_known = item.kind != ITEM_CHUNK || item.chunk.rule;
        TRY(visit_item(input, &item));
        TRY(pass_item(input, &item, &whole));
        if (!whole && !is_known && !(follows_known && source->size <= header->stated_end))
            return refuse_excess(input);
        if (!whole)
            cf_tags_note_broken(&input->tags, "the last chunk");
        /* What follows a copy of the header is the audio of another file. */
        follows_known = is_known && item.kind != ITEM_HEADER_COPY;
    }
}
