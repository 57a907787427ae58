/* Goes through the chunks of any dialect, from a file or a pipe, and acts on each by its rule. */
#include "formats/chunked/walk.h"

#include "formats/tags/id3.h"

#include <inttypes.h>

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

void cf_walk_read_id3(struct chunked_file *file, struct view body)
{
    cf_id3v2_read(file->tags, body);
}

cuflac_status cf_walk_read_layout(struct chunked_file *file, struct view body)
{
    bool is_late = file->input->info.format.channels != 0; /* a pipe's audio has been read */
    file->has_other_writer |= file->audio_start != 0;      /* FFmpeg puts it before the audio */
    if (file->speakers.count != 0) {
        /* The first layout counts, since a pipe's audio may already have been read by it. */
        cf_tags_note_lost(file->tags, file->chunk.id);
    } else if (!cf_speakers_parse(body, &file->speakers)) {
        cf_warn_of_unknown_layout(file->input);
    } else if (is_late && file->speakers.count == file->format.channels) {
        struct storage needed = file->storage;
        uint32_t mask = cf_speakers_arrange(&file->speakers, &needed);
        if (needed.reordered)
            return REFUSE(file->input,
                          "the channel layout comes after the audio, too late for a pipe; "
                          "give the file's name instead");
        if (mask != cf_speakers_default_mask(file->format.channels))
            cf_tags_note_lost(file->tags, "the channel layout");
    }
    return CUFLAC_OK;
}

static cuflac_status read_structure(struct chunked_file *file, const struct item *chunk)
{
    if (chunk->size > MAX_FORMAT_CHUNK_SIZE)
        return REFUSE(file->input,
                      "the header is damaged: its \"%s\" chunk claims %" PRIu64 " bytes", chunk->id,
                      chunk->size);
    struct view body = cf_source_peek(file->source, chunk->body, chunk->size);
    return body.size == chunk->size ? chunk->rule->read(file, body) : refuse_truncated(file);
}

static cuflac_status read_format(struct chunked_file *file, const struct item *chunk)
{
    struct pcm_format format = file->format;
    struct storage storage = file->storage;
    TRY(read_structure(file, chunk));
    TRY(cf_check_format(file->input, &file->format, &file->storage));
    if (file->format_offset != 0 &&
        (!same_format(&format, &file->format) || storage.width != file->storage.width ||
         storage.is_float != file->storage.is_float ||
         storage.big_endian != file->storage.big_endian))
        return REFUSE(file->input, "the header is damaged: it has two different formats");
    file->format_offset = chunk->body;
    return CUFLAC_OK;
}

static cuflac_status read_chunk(struct chunked_file *file, const struct item *chunk)
{
    const struct chunk_rule *rule = chunk->rule;
    file->chunk = *chunk;
    if (rule == file->dialect->rules)
        return read_format(file, chunk);
    if (chunk->size == 0 || (rule && rule->is_filler))
        return CUFLAC_OK;
    if (rule && rule->read)
        return read_structure(file, chunk);

    char *name = file->chunk.id;
    for (size_t end = 3; end > 0 && name[end] == ' '; end--)
        name[end] = '\0';
    if (!rule || !rule->read_tags) {
        cf_tags_note_lost(file->tags, name);
        return CUFLAC_OK;
    }
    if (chunk->size > MAX_TAG_SIZE)
        cf_tags_note_broken(file->tags, name);
    rule->read_tags(file,
                    cf_source_peek(file->source, chunk->body, min_u64(chunk->size, MAX_TAG_SIZE)));
    return CUFLAC_OK;
}

cuflac_status cf_walk_visit(struct chunked_file *file, const struct item *item)
{
    TRY(count_chunk(file));
    if (item->kind != ITEM_CHUNK) {
        file->is_irregular = true;
        file->has_second_header |= item->kind == ITEM_HEADER_COPY;
        file->has_loose_tags |= item->kind == ITEM_TAG;
        if (item->kind == ITEM_TAG)
            cf_loose_tag_read(file->source, item->offset, item->size, file->tags);
        return CUFLAC_OK;
    }
    if (file->keeps_foreign) {
        uint64_t next = cf_item_next(file, item);
        size_t missing_padding = (size_t)((item->body - next) & (file->dialect->alignment - 1));
        TRY(cf_foreign_keep(file, item->offset, next - item->offset, missing_padding));
    }
    return read_chunk(file, item);
}

bool cf_walk_pass(struct chunked_file *file, const struct item *item)
{
    bool is_whole = cf_source_pass(file->source, item->body + item->size);
    uint64_t next = cf_item_next(file, item);
    if (item->kind == ITEM_CHUNK && (next - item->body) % file->dialect->alignment)
        file->is_irregular = true;
    cf_source_pass(file->source, next);
    return is_whole;
}

/* The format may follow the audio. A pipe must then be short enough to hold in memory. */
static cuflac_status find_late_format(struct chunked_file *file, struct item chunk)
{
    TRY(cf_source_hold_rest(file->source));
    if (!file->source->seekable)
        return REFUSE(file->input,
                      "the format does not come before the audio, as it must on a pipe; "
                      "give the file's name instead");
    TRY(cf_foreign_give_up(file, "the format comes after the audio"));
    for (; chunk.kind != ITEM_END; chunk = cf_chunk_at(file, cf_item_next(file, &chunk))) {
        if (chunk.rule == file->dialect->rules)
            return read_chunk(file, &chunk);
        TRY(count_chunk(file));
        chunk.kind = ITEM_CHUNK;
    }
    return REFUSE(file->input, "the header is damaged: it has no format chunk");
}

static cuflac_status read_audio_chunk(struct chunked_file *file, const struct item *chunk)
{
    if (file->format_offset == 0)
        TRY(find_late_format(file, *chunk));
    uint64_t prefix_size = file->dialect->audio_prefix_size;
    if (is_aiff(file->container)) { /* an offset to the first sample, and the size of a block */
        struct view prefix = cf_source_peek(file->source, chunk->body, prefix_size);
        prefix_size += view_take_number(&prefix, 4, true);
        file->block_size = (uint32_t)view_take_number(&prefix, 4, true);
    }
    file->audio_chunk = chunk->offset;
    file->audio_body = chunk->body;
    file->audio_start = chunk->body + prefix_size;
    file->has_32_bit_size = file->dialect->size_size == 4 && file->ds64_audio_size == 0;
    file->audio_size = file->ds64_audio_size ? file->ds64_audio_size : chunk->size;
    if (file->audio_size < HUGE_SIZE)
        file->audio_size -= min_u64(file->audio_size, prefix_size);
    return CUFLAC_OK;
}

static cuflac_status walk_to_audio(struct chunked_file *file)
{
    /* All that FFmpeg writes before the PCM of AIFF and CAF, and the tag that a tagger may add. */
    static const char ffmpeg_chunks[] =
        "FVER,COMM,CHAN,NAME,AUTH,(c) ,ANNO,desc,chan,info,ID3 ,id3 ";
    bool is_whole = cf_source_pass(file->source, file->start + file->dialect->file_header_size);
    while (is_whole) {
        struct item chunk = cf_chunk_at(file, file->source->position);
        if (chunk.kind == ITEM_END)
            break;
        if (strcmp(chunk.id, file->dialect->audio_id) == 0)
            return read_audio_chunk(file, &chunk);
        chunk.kind = ITEM_CHUNK; /* before the audio, any id is taken for a chunk's */
        TRY(check_header_end(file, chunk.id, chunk.body + chunk.size));
        file->has_other_writer |= !strstr(ffmpeg_chunks, chunk.id);
        TRY(cf_walk_visit(file, &chunk));
        is_whole = cf_walk_pass(file, &chunk);
    }
    return refuse_truncated(file);
}

cuflac_status cf_walk_header(struct chunked_file *file)
{
    const struct dialect *dialect = file->dialect;
    TRY(cf_foreign_keep(file, file->start, dialect->file_header_size, 0));

    struct view header = cf_source_peek(file->source, file->start, sizeof file->first_bytes);
    memcpy(file->first_bytes, header.data, header.size);
    header = cf_source_peek(file->source, file->start, dialect->file_header_size);
    if (header.size < dialect->file_header_size)
        return refuse_truncated(file);
    if (dialect->size_size == 4) /* in RIFF and IFF, the whole file is a chunk too */
        file->stated_end = file->start + 8 + load_number(header.data + 4, 4, dialect->big_endian);
    if (dialect->read_file_header)
        TRY(dialect->read_file_header(file, header.data));
    if (dialect->audio_id)
        TRY(walk_to_audio(file));

    TRY(check_header_end(file, "audio offset", file->audio_start));
    TRY(cf_foreign_keep(file, file->audio_chunk, file->audio_start - file->audio_chunk, 0));
    if (!cf_source_pass(file->source, file->audio_start))
        return refuse_truncated(file);

    /* Old WavPack keeps the original file's header in front of its own. */
    if (view_matches(cf_source_peek(file->source, file->audio_start, 4), "wvpk"))
        return UNSUPPORTED(file->input, "the file is WavPack of version 3 or earlier, which cannot "
                                        "be read; decode it with wvunpack 4 first");
    return CUFLAC_OK;
}
