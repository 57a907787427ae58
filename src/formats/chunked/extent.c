/*
 * The audio must have the size that the header states. Less is truncation, and trailer.c refuses
 * more. If the size is a placeholder or is to be ignored, the audio runs to the end of the input,
 * less any chunks and tags that are found there.
 */
#include "formats/chunked/extent.h"

#include "formats/chunked/trailer.h"

#include <inttypes.h>

enum {
    MAX_BLOCK_PADDING = 64 << 10, /* in AIFF, between the last sample and the chunk's end */
    SIEVE_STEP = 64 << 10,
    MAX_SEARCH_STEP = 1 << 20
};

/*
 * The sizes that writers state on a pipe. They may round them down to whole samples, or subtract
 * the size of their header, by up to `slack`.
 */
static const struct {
    uint32_t size, slack;
} placeholders[] = {
    {AIFF_PLACEHOLDER, 32}, {0x7FFF0000, 32}, /* GStreamer */
    {0x7FFFF000, 32},                         /* sox and MPlayer */
    {0x80000000, 512}, /* arecord, and all that use the largest signed size */
    {0xFFFFFFFF, 512},
};

static bool has_placeholder(const struct chunked_file *file)
{
    uint64_t size = file->audio_size;
    for (size_t i = 0; i < sizeof placeholders / sizeof *placeholders; i++)
        if (file->has_32_bit_size && placeholders[i].size - size <= placeholders[i].slack)
            return true;
    return size == 0 || size >= HUGE_SIZE;
}

/* Compressed audio is measured in bytes. */
static size_t stride_of(const struct chunked_file *file)
{
    return file->is_compressed ? 1 : file_stride(file);
}

static cuflac_status refuse_shorter(struct chunked_file *file, uint64_t declared, uint64_t found)
{
    return REFUSE_BECAUSE(file->input, length_cause(file),
                          "truncated: the header declares %" PRIu64 " bytes of audio, and there "
                          "are only %" PRIu64,
                          declared, found);
}

cuflac_status cf_extent_refuse_truncated(struct chunked_file *file)
{
    return refuse_shorter(file, file->audio_size, file->source->size - file->audio_start);
}

/* Whether the bytes after the last whole sample are only the chunk's padding. */
static cuflac_status is_padding(struct chunked_file *file, const struct extent *extent,
                                bool is_stated, bool *padding)
{
    size_t alignment = file->dialect ? file->dialect->alignment : 1;
    size_t size = (size_t)(extent->chunk_end - extent->end);
    *padding = size < alignment && (extent->chunk_end - file->audio_body) % alignment == 0;
    if (*padding && !is_stated) {
        struct view view;
        TRY(cf_source_view(file->source, extent->end, size, &view));
        *padding = view_is_null(view);
    }
    return CUFLAC_OK;
}

/* AIFF also states a count of samples. It may be lower if the last block is padded. */
static cuflac_status apply_count(struct chunked_file *file, struct extent *extent, bool *applied)
{
    uint64_t size = extent->chunk_end - extent->start;
    uint64_t counted = (uint64_t)file->counted_samples * stride_of(file);
    struct extent by_count = {.end = extent->start + counted, .chunk_end = extent->chunk_end};
    *applied = counted == size || (counted < size && size - counted < file->block_size &&
                                   size % file->block_size == 0);
    /* One extra byte is padding that the size includes, unless it could be an 8-bit sample. */
    if (!*applied && counted + 1 == size)
        TRY(is_padding(file, &by_count, stride_of(file) > 1, applied));
    if (*applied)
        extent->end = by_count.end;
    if (*applied || file->input->options.ignore_chunk_sizes)
        return CUFLAC_OK;
    if (counted > size)
        return refuse_shorter(file, counted, size);
    return REFUSE_BECAUSE(file->input, length_cause(file),
                          "there is audio beyond the declared count of %" PRIu32 " samples",
                          file->counted_samples);
}

static cuflac_status check_last_sample(struct chunked_file *file, const struct extent *extent)
{
    if (!extent->ends_within_sample)
        return CUFLAC_OK;
    return REFUSE_BECAUSE(file->input, length_cause(file),
                          "truncated: the audio ends within a sample");
}

static cuflac_status set_end(struct chunked_file *file, struct extent *extent, uint64_t chunk_end,
                             bool is_stated)
{
    extent->chunk_end = chunk_end;
    extent->end = chunk_end - (chunk_end - extent->start) % stride_of(file);
    bool explained = false;
    if (is_stated && file->counted_samples > 0 && !file->is_compressed)
        TRY(apply_count(file, extent, &explained));
    if (!explained && extent->end < chunk_end)
        TRY(is_padding(file, extent, is_stated, &explained));
    if (explained || extent->end == chunk_end)
        return CUFLAC_OK;
    if (file->input->options.ignore_chunk_sizes)
        cf_warn(&file->input->options.warner, "the audio ends within a sample, which is left out");
    else
        extent->ends_within_sample = true;
    return file->source->seekable ? check_last_sample(file, extent) : CUFLAC_OK;
}

/* Ends the audio at `end` if nothing but chunks and tags follow. */
static cuflac_status try_end(struct chunked_file *file, struct extent *extent, uint64_t end)
{
    struct view last;
    TRY(cf_source_view(file->source, end - (end > file->source->position), 1, &last));
    if (end > file->source->size)
        return CUFLAC_OK;
    uint64_t next;
    bool reach;
    TRY(cf_chunk_next(file, file->audio_body, end - file->audio_body, &next));
    TRY(cf_items_reach_end(file, next, &reach));
    return reach ? set_end(file, extent, end, true) : CUFLAC_OK;
}

/*
 * Searches for chunks and tags that lead to the end of the input, and are no longer than a pipe can
 * hold. A pipe waits for the verdict on a doubtful place only when no whole sample comes before it,
 * so that a recording is not held up.
 */
static cuflac_status search_tail(struct chunked_file *file, struct extent *extent)
{
    struct source *source = file->source;
    uint64_t tail = file->dialect ? MAX_LOOKAHEAD : 0;
    if (source_arrived(source) > extent->searched + tail)
        extent->searched = source_arrived(source) - tail;
    for (bool reach = false; !reach && extent->searched < source_arrived(source);) {
        struct view view;
        size_t size = (size_t)min_u64(SIEVE_STEP, source_arrived(source) - extent->searched);
        TRY(cf_source_view(source, extent->searched, size, &view));
        size_t clear = cf_sieve_search(&extent->sieve, view);
        extent->searched += clear;
        if (clear > 0)
            continue;
        if (source->size == UNKNOWN_SIZE && extent->searched >= source->position + stride_of(file))
            break;
        TRY(cf_known_items_reach_end(file, extent->searched, &reach));
        extent->searched += !reach;
    }
    return source->size == UNKNOWN_SIZE ? CUFLAC_OK
                                        : set_end(file, extent, extent->searched, false);
}

/* Looks for the end of the audio in what has arrived. */
static cuflac_status seek_end(struct chunked_file *file, struct extent *extent)
{
    /* A size that looks like a placeholder, or that is to be ignored, may still be right. */
    uint64_t stated_end = file->audio_start + file->audio_size;
    if (!extent->tried_stated_end &&
        stated_end <= source_arrived(file->source) + MAX_BLOCK_PADDING) {
        extent->tried_stated_end = true;
        TRY(try_end(file, extent, stated_end));
    }
    return extent->end == UNKNOWN_SIZE ? search_tail(file, extent) : CUFLAC_OK;
}

/* A 32-bit size wraps at 4 GiB. The size of the file itself gives back the lost upper bits. */
static cuflac_status try_wrapped_size(struct chunked_file *file, struct extent *extent)
{
    uint64_t stated_end = file->audio_start + file->audio_size;
    if (!file->has_32_bit_size || stated_end > file->source->size)
        return CUFLAC_OK;
    uint64_t lost = (file->source->size - stated_end) >> 32 << 32;
    return lost > 0 ? try_end(file, extent, stated_end + lost) : CUFLAC_OK;
}

/* libsndfile cannot go back to update its header on a pipe, so it writes a second one. */
static cuflac_status skip_header_copy(struct chunked_file *file, struct extent *extent)
{
    struct item item = {.kind = ITEM_END};
    if (file->audio_size == 0)
        TRY(cf_item_at(file, extent->start, &item));
    if (item.kind != ITEM_HEADER_COPY)
        return CUFLAC_OK;
    extent->start += item.chunk.size;
    extent->tried_stated_end = true;
    return cf_source_seek(file->source, extent->start);
}

cuflac_status cf_extent_open(struct chunked_file *file, struct extent *extent)
{
    struct source *source = file->source;
    *extent = (struct extent){.start = file->audio_start, .end = UNKNOWN_SIZE};
    TRY(skip_header_copy(file, extent));
    TRY(cf_trailer_note_start(file));

    uint64_t stated_end = file->audio_start + file->audio_size;
    if (source->seekable)
        TRY(try_wrapped_size(file, extent));
    if (extent->end == UNKNOWN_SIZE && !has_placeholder(file) &&
        !file->input->options.ignore_chunk_sizes) {
        if (stated_end > source->size && source->seekable)
            return cf_extent_refuse_truncated(file);
        TRY(set_end(file, extent, stated_end, true));
    }
    extent->searched = extent->start;
    if (extent->end == UNKNOWN_SIZE && file->dialect)
        cf_sieve_init(&extent->sieve, file);
    if (extent->end == UNKNOWN_SIZE && source->seekable)
        TRY(seek_end(file, extent));

    if (extent->end != UNKNOWN_SIZE)
        file->input->info.samples = (extent->end - extent->start) / stride_of(file);
    else if (!has_placeholder(file))
        file->input->info.expected_samples = file->audio_size / stride_of(file);
    if (source->seekable && file->dialect)
        TRY(cf_trailer_read(file, extent->chunk_end));
    else if (file->dialect && file->dialect->audio_id) /* CAF states no end of its own */
        file->input->info.expects_late_blocks =
            file->stated_end == 0 || file->stated_end > stated_end + file->dialect->alignment;
    return cf_source_seek(source, extent->start);
}

cuflac_status cf_extent_check_one_file(struct chunked_file *file, uint64_t start, size_t *size)
{
    size_t length = (size_t)min_u64(sizeof file->first_bytes, file->audio_start - file->start);
    if (!file->dialect || !has_placeholder(file) || file->input->options.ignore_chunk_sizes)
        return CUFLAC_OK;
    struct view view;
    *size = (size_t)min_u64(*size, MAX_SEARCH_STEP - MAX_SEARCH_STEP % stride_of(file));
    /* A copy that has begun to arrive passes the sieve, so search_tail has waited for its rest. */
    uint64_t searched = min_u64(*size + length - 1, source_arrived(file->source) - start);
    TRY(cf_source_view(file->source, start, (size_t)searched, &view));
    const uint8_t *copy = view_find(view, file->first_bytes, length);
    if (!copy)
        return CUFLAC_OK;
    size_t before = (size_t)(copy - view.data);
    *size = before - before % stride_of(file);
    if (*size > 0)
        return CUFLAC_OK;
    return REFUSE(file->input,
                  "there is a second header at byte %" PRIu64 ": files were joined, or this one "
                  "was written to a pipe, which its format does not allow",
                  start + before);
}

cuflac_status cf_extent_limit(struct chunked_file *file, struct extent *extent, size_t *size)
{
    struct source *source = file->source;
    uint64_t position = source->position;
    if (!source->seekable && position < extent->end) {
        struct view sample;
        TRY(cf_source_view(source, position, stride_of(file), &sample));
        if (extent->end == UNKNOWN_SIZE)
            TRY(seek_end(file, extent));
        uint64_t sure = extent->end == UNKNOWN_SIZE ? extent->searched : source_arrived(source);
        if (source->size == UNKNOWN_SIZE)
            *size = (size_t)min_u64(*size, sure - position - (sure - position) % stride_of(file));
    }
    /* The end was found too late: some padding has already been given out as audio. */
    if (extent->end < position)
        return REFUSE(file->input, "the header is damaged: its count of samples is too small");
    *size = (size_t)min_u64(*size, extent->end - position);
    return cf_extent_check_one_file(file, position, size);
}

cuflac_status cf_extent_close(struct chunked_file *file, const struct extent *extent)
{
    struct source *source = file->source;
    TRY(check_last_sample(file, extent));
    if (source->seekable || !file->dialect)
        return cf_source_seek(source, source->size);
    TRY(cf_source_seek(source, extent->chunk_end));
    if (source->position < extent->chunk_end)
        return cf_extent_refuse_truncated(file);
    return cf_trailer_read(file, extent->chunk_end);
}
