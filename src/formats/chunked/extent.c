/*
 * A real size is held to: less audio is truncation, and more is refused by the walk over the
 * trailer. With a placeholder, or with --ignore-chunk-sizes, the audio runs to the end of the
 * input, less any chunks and tags that are found there.
 */
#include "formats/chunked/extent.h"

#include "formats/chunked/walk.h"

#include <inttypes.h>

enum {
    TAIL_SIZE =
        64 << 10, /* how far from the end chunks are sought, and so what a pipe holds back */
    MAX_PIPE_STEP = 1 << 20
};

/* Writers round these down to whole samples, and some take off the size of their header. */
static const struct {
    uint32_t size, slack;
} placeholders[] = {
    {AIFF_PLACEHOLDER, 32}, {0x7FFF0000, 32}, /* GStreamer */
    {0x7FFFF000, 32},                         /* sox and MPlayer */
    {0x80000000, 512}, /* arecord, and all that use the largest signed size */
    {0xFFFFFFFF, 512},
};

static bool has_placeholder(const struct header *header)
{
    uint64_t size = header->audio_size;
    for (size_t i = 0; i < sizeof placeholders / sizeof *placeholders; i++)
        if (header->has_32_bit_size && placeholders[i].size - size <= placeholders[i].slack)
            return true;
    return size == 0 || size >= HUGE_SIZE;
}

/* Compressed audio is measured in bytes. */
static size_t stride_of(const struct header *header)
{
    return header->is_compressed ? 1 : stored_stride(&header->storage, &header->format);
}

static cuflac_status refuse_shorter(struct input *input, uint64_t declared, uint64_t found)
{
    return REFUSE(input,
                  "truncated: the header declares %" PRIu64 " bytes of audio, and there are only "
                  "%" PRIu64 "; --ignore-chunk-sizes encodes what is there",
                  declared, found);
}

cuflac_status cf_extent_refuse_truncated(struct input *input)
{
    const struct header *header = &input->header;
    return refuse_shorter(input, header->audio_size, input->source.size - header->audio_start);
}

/* Whether the bytes after the last whole sample are only the chunk's padding. */
static cuflac_status is_padding(struct input *input, const struct extent *extent, bool is_stated,
                                bool *padding)
{
    const struct header *header = &input->header;
    size_t alignment = header->dialect ? header->dialect->alignment : 1;
    size_t size = (size_t)(extent->chunk_end - extent->end);
    *padding = size < alignment && (extent->chunk_end - header->audio_body) % alignment == 0;
    if (*padding && !is_stated) {
        struct view view;
        TRY(cf_source_view(&input->source, extent->end, size, &view));
        *padding = cf_view_is_null(view);
    }
    return CUFLAC_OK;
}

/* AIFF also counts its samples, and may fill up its last block. */
static cuflac_status apply_count(struct input *input, struct extent *extent, bool *applied)
{
    const struct header *header = &input->header;
    uint64_t size = extent->chunk_end - extent->start;
    uint64_t counted = (uint64_t)header->counted_samples * stride_of(header);
    *applied = counted <= size && (size - counted <= 1 || size - counted < header->block_size);
    if (*applied)
        extent->end = extent->start + counted;
    if (*applied || input->options.ignore_chunk_sizes)
        return CUFLAC_OK;
    if (counted > size)
        return refuse_shorter(input, counted, size);
    return REFUSE(input,
                  "there is audio beyond the declared count of %" PRIu32 " samples; "
                  "--ignore-chunk-sizes encodes it all",
                  header->counted_samples);
}

static cuflac_status set_end(struct input *input, struct extent *extent, uint64_t chunk_end,
                             bool is_stated)
{
    const struct header *header = &input->header;
    extent->chunk_end = chunk_end;
    extent->end = chunk_end - (chunk_end - extent->start) % stride_of(header);
    bool explained = false;
    if (is_stated && header->counted_samples > 0 && !header->is_compressed)
        TRY(apply_count(input, extent, &explained));
    if (!explained && extent->end < chunk_end)
        TRY(is_padding(input, extent, is_stated, &explained));
    if (explained || extent->end == chunk_end)
        return CUFLAC_OK;
    if (!input->options.ignore_chunk_sizes)
        return REFUSE(input, "truncated: the audio ends within a sample; --ignore-chunk-sizes "
                             "encodes the whole samples");
    cf_warn(&input->options.warner, "the audio ends within a sample, which is left out");
    return CUFLAC_OK;
}

/* Ends the audio at `end` if nothing but chunks and tags follow. */
static cuflac_status try_end(struct input *input, struct extent *extent, uint64_t end)
{
    const struct header *header = &input->header;
    struct view last;
    TRY(cf_source_view(&input->source, end - (end > input->source.position), 1, &last));
    if (end > input->source.size)
        return CUFLAC_OK;
    uint64_t next;
    bool reach;
    TRY(cf_chunk_next(input, header->audio_body, end - header->audio_body, &next));
    TRY(cf_items_reach_end(input, next, &reach));
    return reach ? set_end(input, extent, end, true) : CUFLAC_OK;
}

/* Once the size of the input is known. */
static cuflac_status search_tail(struct input *input, struct extent *extent)
{
    uint64_t size = input->source.size;
    uint64_t end = input->header.dialect ? size - min_u64(TAIL_SIZE, size - extent->start) : size;
    for (bool reach = false; end < size; end++) {
        TRY(cf_known_items_reach_end(input, end, &reach));
        if (reach)
            break;
    }
    return set_end(input, extent, end, false);
}

/* Looks for the end of the audio, as far as is needed to be sure of the bytes before `offset`. */
static cuflac_status look_ahead(struct input *input, struct extent *extent, uint64_t offset)
{
    const struct header *header = &input->header;
    struct source *source = &input->source;
    uint64_t horizon = offset + (header->dialect ? TAIL_SIZE : 0);
    struct view view;
    TRY(cf_source_view(source, horizon, 1, &view));
    bool sees_end = view.size == 0;

    /* A size that looks like a placeholder, or that is to be ignored, may still be right. */
    uint64_t stated_end = header->audio_start + header->audio_size;
    if (!extent->tried_stated_end && stated_end <= min_u64(horizon, source->size)) {
        extent->tried_stated_end = true;
        TRY(try_end(input, extent, stated_end));
    }
    return sees_end && extent->end == UNKNOWN_SIZE ? search_tail(input, extent) : CUFLAC_OK;
}

/* A 32-bit size of more than 4 GiB has lost its upper part, which a file's own size gives back. */
static cuflac_status try_wrapped_size(struct input *input, struct extent *extent)
{
    const struct header *header = &input->header;
    uint64_t stated_end = header->audio_start + header->audio_size;
    if (!header->has_32_bit_size || stated_end > input->source.size)
        return CUFLAC_OK;
    uint64_t lost = (input->source.size - stated_end) >> 32 << 32;
    return lost > 0 ? try_end(input, extent, stated_end + lost) : CUFLAC_OK;
}

/* On a pipe, libsndfile writes its header again where it means to rewrite it. */
static cuflac_status skip_header_copy(struct input *input, struct extent *extent)
{
    struct item item = {.kind = ITEM_END};
    if (input->header.audio_size == 0)
        TRY(cf_item_at(input, extent->start, &item));
    if (item.kind != ITEM_HEADER_COPY)
        return CUFLAC_OK;
    extent->start += item.chunk.size;
    extent->tried_stated_end = true;
    return cf_source_seek(&input->source, extent->start);
}

cuflac_status cf_extent_open(struct input *input, struct extent *extent)
{
    const struct header *header = &input->header;
    struct source *source = &input->source;
    *extent = (struct extent){.start = header->audio_start, .end = UNKNOWN_SIZE};
    TRY(skip_header_copy(input, extent));

    uint64_t stated_end = header->audio_start + header->audio_size;
    if (source->seekable)
        TRY(try_wrapped_size(input, extent));
    if (extent->end == UNKNOWN_SIZE && !has_placeholder(header) &&
        !input->options.ignore_chunk_sizes) {
        if (stated_end > source->size)
            return cf_extent_refuse_truncated(input);
        TRY(set_end(input, extent, stated_end, true));
    }
    if (extent->end == UNKNOWN_SIZE && source->seekable)
        TRY(look_ahead(input, extent, source->size));

    if (extent->end != UNKNOWN_SIZE)
        input->info.samples = (extent->end - extent->start) / stride_of(header);
    else if (!has_placeholder(header))
        input->info.expected_samples = header->audio_size / stride_of(header);
    if (source->seekable && header->dialect)
        TRY(cf_walk_trailer(input, extent->chunk_end));
    return cf_source_seek(source, extent->start);
}

cuflac_status cf_extent_limit(struct input *input, struct extent *extent, size_t *size)
{
    uint64_t position = input->source.position;
    if (extent->end == UNKNOWN_SIZE) {
        *size = (size_t)min_u64(*size, MAX_PIPE_STEP - MAX_PIPE_STEP % stride_of(&input->header));
        TRY(look_ahead(input, extent, position + *size));
    }
    /* An end before the position would mean that what was taken for audio was not. */
    if (extent->end < position)
        return REFUSE(input, "the header is damaged: its count of samples is too small");
    *size = (size_t)min_u64(*size, extent->end - position);
    return CUFLAC_OK;
}

cuflac_status cf_extent_close(struct input *input, const struct extent *extent)
{
    struct source *source = &input->source;
    if (source->seekable || !input->header.dialect)
        return cf_source_seek(source, source->size);
    TRY(cf_source_seek(source, extent->chunk_end));
    if (source->position < extent->chunk_end)
        return cf_extent_refuse_truncated(input);
    return cf_walk_trailer(input, extent->chunk_end);
}
