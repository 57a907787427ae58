/* The one walk over chunks that serves every container, from a file or a pipe. */
#include "formats/chunked/walk.h"

#include "base/bytes.h"
#include "formats/chunked/foreign.h"
#include "formats/tags/id3.h"

#include <inttypes.h>
#include <string.h>

/* doc/formats.md states these. */
enum {
    MAX_CHUNKS = 65536,
    MAX_FORMAT_CHUNK_SIZE = 1 << 20
};

static cuflac_status refuse_truncated(struct chunked_file *file)
{
    return REFUSE(file->input, "truncated: the input ends within its header, before any audio");
}

static cuflac_status count_chunk(struct chunked_file *file)
{
    if (++file->chunk_count > MAX_CHUNKS)
        return REFUSE(file->input, "the file is damaged: it has more than %d chunks", MAX_CHUNKS);
    return CUFLAC_OK;
}

/* Checks the end of something that comes before the audio, without reading up to it. */
static cuflac_status check_header_end(struct chunked_file *file, const char *name, uint64_t end)
{
    if (end > MAX_BEFORE_AUDIO)
        return REFUSE(file->input,
                      "the header is damaged: with its \"%s\" part it would be over the limit of "
                      "%d MiB",
                      name, MAX_BEFORE_AUDIO >> 20);
    return end > file->source->size ? refuse_truncated(file) : CUFLAC_OK;
}

static cuflac_status view_whole(struct chunked_file *file, uint64_t offset, size_t size,
                                struct view *view)
{
    TRY(cf_source_view(file->source, offset, size, view));
    return view->size == size ? CUFLAC_OK : refuse_truncated(file);
}

cuflac_status cf_walk_read_id3(struct chunked_file *file, struct view body)
{
    return cf_id3v2_read(file->tags, body);
}

cuflac_status cf_walk_read_layout(struct chunked_file *file, struct view body)
{
    bool is_late = file->input->info.format.channels != 0;
    file->has_other_writer |= file->audio_start != 0; /* FFmpeg puts it before the audio */
    if (file->speakers.count != 0) {
        /* The first layout counts, since a pipe's audio may already have been read by it. */
        cf_tags_note_lost(file->tags, file->chunk.id);
    } else if (!cf_speakers_parse(body, &file->speakers)) {
        cf_warn(&file->input->options.warner,
                "the channel layout is not a known one, so the channels keep their order");
        cf_tags_note_quietly(file->tags, file->chunk.id);
    } else if (is_late && file->speakers.count == file->format.channels) {
        struct storage needed = file->storage;
        uint32_t mask = cf_speakers_arrange(&file->speakers, &needed);
        if (needed.reordered)
            return REFUSE(file->input,
                          "the channel layout comes after the audio, too late for a pipe; "
                          "give the file's name instead");
        if (mask != cf_speakers_default_mask(file->format.channels))
            cf_tags_note_broken(file->tags, "the channel layout");
    }
    return CUFLAC_OK;
}

cuflac_status cf_walk_read_text(struct chunked_file *file, struct view body)
{
    return cf_tags_add_text(file->tags, TAGS_RIFF, file->chunk.id, body);
}

static cuflac_status read_chunk(struct chunked_file *file, const struct chunk *chunk)
{
    char name[sizeof chunk->id];
    memcpy(name, chunk->id, sizeof name);
    for (size_t end = 3; end > 0 && name[end] == ' '; end--)
        name[end] = '\0';
    file->chunk = *chunk;
    enum chunk_role role = chunk->rule ? chunk->rule->role : CHUNK_CONTENT;
    struct view body;
    if (role == CHUNK_FILLER || (chunk->size == 0 && role != CHUNK_FORMAT))
        return CUFLAC_OK;
    if (!chunk->rule || !chunk->rule->read || (role == CHUNK_TAGS && !file->tags->wanted)) {
        cf_tags_note_lost(file->tags, name);
        return CUFLAC_OK;
    }
    if (role != CHUNK_TAGS) {
        if (chunk->size > MAX_FORMAT_CHUNK_SIZE && role != CHUNK_INDEX)
            return REFUSE(file->input,
                          "the header is damaged: its \"%s\" chunk claims %" PRIu64 " bytes", name,
                          chunk->size);
        TRY(view_whole(file, chunk->body, (size_t)min_u64(chunk->size, MAX_FORMAT_CHUNK_SIZE),
                       &body));
        return chunk->rule->read(file, body);
    }
    /* If a tag is too large, read as much of it as the limit allows. */
    TRY(cf_source_view(file->source, chunk->body, (size_t)min_u64(chunk->size, MAX_TAG_SIZE),
                       &body));
    if (chunk->size > MAX_TAG_SIZE)
        cf_tags_note_broken(file->tags, name);
    return chunk->rule->read(file, body);
}

static cuflac_status read_format(struct chunked_file *file, const struct chunk *chunk)
{
    struct chunked_file before = *file;
    TRY(read_chunk(file, chunk));
    TRY(cf_check_format(file->input, &file->format, &file->storage));
    file->has_format = true;
    file->format_offset = chunk->body;
    if (before.has_format && (!same_format(&before.format, &file->format) ||
                              before.storage.width != file->storage.width ||
                              before.storage.is_float != file->storage.is_float ||
                              before.storage.big_endian != file->storage.big_endian))
        return REFUSE(file->input, "the header is damaged: it has two different formats");
    return CUFLAC_OK;
}

static cuflac_status visit_chunk(struct chunked_file *file, const struct chunk *chunk)
{
    TRY(count_chunk(file));
    TRY(cf_foreign_keep_chunk(file, chunk));
    bool is_format = chunk->rule && chunk->rule->role == CHUNK_FORMAT;
    return is_format ? read_format(file, chunk) : read_chunk(file, chunk);
}

cuflac_status cf_walk_visit(struct chunked_file *file, const struct item *item)
{
    if (item->kind == ITEM_CHUNK)
        return visit_chunk(file, &item->chunk);
    TRY(count_chunk(file));
    file->is_irregular = true;
    file->has_second_header |= item->kind == ITEM_HEADER_COPY;
    file->has_loose_tags |= item->kind == ITEM_TAG;
    return item->kind == ITEM_TAG
               ? cf_loose_tag_read(file->source, item->chunk.body, &item->tag, file->tags)
               : CUFLAC_OK;
}

cuflac_status cf_walk_pass(struct chunked_file *file, const struct item *item, bool *whole)
{
    struct source *source = file->source;
    uint64_t end = item->chunk.body + item->chunk.size, next;
    TRY(cf_source_seek(source, end));
    *whole = source->position == end;
    TRY(cf_item_next(file, item, &next));
    if (item->kind == ITEM_CHUNK && (next - item->chunk.body) % file->dialect->alignment)
        file->is_irregular = true;
    return cf_source_seek(source, next);
}

/* The format may follow the audio. A pipe must then be short enough to hold in memory. */
static cuflac_status find_late_format(struct chunked_file *file, struct chunk chunk)
{
    TRY(cf_source_hold_rest(file->source));
    if (!file->source->seekable)
        return REFUSE(file->input,
                      "the format does not come before the audio, as it must on a pipe; "
                      "give the file's name instead");
    TRY(cf_foreign_give_up(file, "the format comes after the audio"));
    for (bool found = true; found;) {
        if (chunk.rule && chunk.rule->role == CHUNK_FORMAT)
            return read_format(file, &chunk);
        uint64_t next;
        TRY(count_chunk(file));
        TRY(cf_chunk_next(file, chunk.body, chunk.size, &next));
        TRY(cf_chunk_at(file, next, &chunk, &found));
    }
    return REFUSE(file->input, "the header is damaged: it has no format chunk");
}

static cuflac_status read_audio_chunk(struct chunked_file *file, const struct chunk *chunk)
{
    const struct dialect *dialect = file->dialect;
    if (!file->has_format)
        TRY(find_late_format(file, *chunk));

    file->audio_chunk = chunk->offset;
    file->audio_body = chunk->body;
    file->audio_start = chunk->body + dialect->audio_prefix_size;
    file->audio_size = chunk->size;
    file->has_32_bit_size = dialect->size_size == 4;
    struct view prefix;
    TRY(view_whole(file, chunk->body, dialect->audio_prefix_size, &prefix));
    if (dialect->read_audio)
        TRY(dialect->read_audio(file, prefix.data));
    if (file->audio_size < HUGE_SIZE)
        file->audio_size -= min_u64(file->audio_size, file->audio_start - chunk->body);
    return CUFLAC_OK;
}

static cuflac_status walk_to_audio(struct chunked_file *file)
{
    /* All that FFmpeg writes before the PCM of AIFF and CAF, and the tag that a tagger may add. */
    static const char ffmpeg_chunks[] =
        "FVER,COMM,CHAN,NAME,AUTH,(c) ,ANNO,desc,chan,info,ID3 ,id3 ";
    const struct dialect *dialect = file->dialect;
    TRY(cf_source_seek(file->source, file->start + dialect->file_header_size));
    for (;;) {
        struct item item = {.kind = ITEM_CHUNK};
        bool found;
        TRY(cf_chunk_at(file, file->source->position, &item.chunk, &found));
        if (!found)
            return refuse_truncated(file);
        if (strcmp(item.chunk.id, dialect->audio_id) == 0)
            return read_audio_chunk(file, &item.chunk);
        TRY(check_header_end(file, item.chunk.id, item.chunk.body + item.chunk.size));
        file->has_other_writer |= !strstr(ffmpeg_chunks, item.chunk.id);
        TRY(visit_chunk(file, &item.chunk));
        TRY(cf_walk_pass(file, &item, &found));
        if (!found)
            return refuse_truncated(file);
    }
}

static cuflac_status check_not_wavpack(struct chunked_file *file)
{
    struct source *source = file->source;
    struct view start;
    TRY(cf_source_view(source, source->position, sizeof(uint32_t), &start));
    if (view_matches(start, "wvpk")) /* it keeps the original file's header in front */
        return UNSUPPORTED(file->input, "the file is WavPack of version 3 or earlier, which cannot "
                                        "be read; decode it with wvunpack 4 first");
    return CUFLAC_OK;
}

cuflac_status cf_walk_header(struct chunked_file *file)
{
    const struct dialect *dialect = file->dialect;
    TRY(cf_foreign_keep(file, file->start, dialect->file_header_size, 0));

    struct view header;
    TRY(cf_source_view(file->source, file->start, sizeof file->first_bytes, &header));
    memcpy(file->first_bytes, header.data, header.size);
    TRY(view_whole(file, file->start, dialect->file_header_size, &header));
    if (dialect->size_size == 4) /* in RIFF and IFF, the whole file is a chunk too */
        file->stated_end = file->start + 8 + load_number(header.data + 4, 4, dialect->big_endian);
    if (dialect->read_file_header)
        TRY(dialect->read_file_header(file, header.data));
    if (dialect->audio_id)
        TRY(walk_to_audio(file));

    TRY(check_header_end(file, "audio offset", file->audio_start));
    TRY(cf_foreign_keep(file, file->audio_chunk, file->audio_start - file->audio_chunk, 0));
    TRY(cf_source_seek(file->source, file->audio_start));
    return file->source->position == file->audio_start ? check_not_wavpack(file)
                                                       : refuse_truncated(file);
}
