/* Feeds the decoder, and tells the tags that people append to FLAC files from damage. */
#include "flac/read/flac_stream.h"

#include "flac/read/ogg.h"
#include "formats/chunked/chunk.h"

#include <string.h>

enum {
    READ_AHEAD = 256 << 10,
    KEPT_BEHIND = 128 << 10, /* more than libFLAC reads beyond the frame that it is decoding */
    MAX_DAMAGE_WARNINGS = 10
};

cuflac_status cf_flac_damage(struct input *input, const char *what)
{
    if (!input->options.decode_through_errors)
        return REFUSE(input,
                      "the source is damaged: %s; --decode-through-errors salvages what is left",
                      what);
    if (++input->damage_count <= MAX_DAMAGE_WARNINGS)
        cf_warn(&input->options.warner, "the source is damaged: %s", what);
    return CUFLAC_OK;
}

cuflac_status cf_flac_stream_open(struct flac_stream *stream, struct input *input)
{
    *stream = (struct flac_stream){.input = input, .start = input->source.position};
    input->source.read_ahead = READ_AHEAD;
    if (input->header.container == CONTAINER_OGG_FLAC)
        return cf_ogg_reader_new(input, &stream->ogg);
    return CUFLAC_OK;
}

void cf_flac_stream_close(struct flac_stream *stream)
{
    cf_ogg_reader_free(stream->ogg);
}

cuflac_status cf_flac_stream_read(struct flac_stream *stream, uint8_t *to, size_t size,
                                  size_t *count)
{
    struct source *source = &stream->input->source;
    if (stream->ogg) {
        TRY(cf_ogg_reader_read(stream->ogg, to, size, count));
    } else {
        struct view view;
        uint64_t offset = stream->start + stream->offset;
        if (offset > source->position + KEPT_BEHIND)
            TRY(cf_source_seek(source, offset - KEPT_BEHIND));
        TRY(cf_source_view(source, offset, size, &view));
        memcpy(to, view.data, view.size);
        *count = view.size;
    }
    stream->offset += *count;
    return CUFLAC_OK;
}

static bool can_reach(const struct flac_stream *stream, uint64_t offset)
{
    const struct source *source = &stream->input->source;
    return source->seekable
               ? offset <= source->size - stream->start
               : offset <= stream->offset && stream->start + offset >= source->position;
}

bool cf_flac_stream_seek(struct flac_stream *stream, uint64_t offset)
{
    if (stream->ogg || !can_reach(stream, offset))
        return false;
    stream->offset = offset;
    return true;
}

cuflac_status cf_flac_stream_ends_at(struct flac_stream *stream, uint64_t offset, bool *ends)
{
    static const char *const names[] = {
        [ITEM_ID3V1] = "ID3v1", [ITEM_ID3V2] = "ID3v2", [ITEM_APE_TAG] = "APE tag"};
    struct input *input = stream->input;
    struct source *source = &input->source;
    *ends = false;
    if (stream->ogg)
        return offset < stream->offset ? CUFLAC_OK : cf_ogg_reader_ended(stream->ogg, ends);
    if (!can_reach(stream, offset))
        return CUFLAC_OK;

    offset += stream->start;
    for (size_t count = 0; count < sizeof names / sizeof *names; count++) {
        struct item item;
        TRY(cf_item_at(input, offset, &item));
        if (item.kind == ITEM_END || item.kind == ITEM_JUNK) {
            size_t nulls;
            TRY(cf_count_final_nulls(input, offset, &nulls));
            *ends = offset + nulls == source->size;
            break;
        }
        if (item.chunk.size > MAX_LOOKAHEAD)
            break;
        cf_tags_note_lost(&input->tags, names[item.kind]);
        offset += item.chunk.size;
    }
    return *ends ? cf_source_seek(source, source->size) : CUFLAC_OK;
}
