/*
 * The audio must have the size that the header states. Less is truncation, and trailer.c refuses
 * more. If the size is a placeholder or is to be ignored, the audio runs to the end of the input,
 * less any chunks and tags that are found there.
 */
#include "formats/chunked/walk.h"

#include <inttypes.h>

enum {
    MAX_BLOCK_PADDING = 64 << 10, /* in AIFF, between the last sample and the chunk's end */
    SEARCH_STEP = 64 << 10,
    MAX_COPY_SEARCH_STEP = 1 << 20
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

/* ---- Setting the end ---- */

/* Whether the bytes from `end` to the chunk's end are only its padding. */
static bool is_padding(struct chunked_file *file, uint64_t end, bool must_be_null)
{
    uint64_t alignment = file->dialect ? file->dialect->alignment : 1;
    uint64_t chunk_end = file->extent.chunk_end, size = chunk_end - end;
    return size < alignment && (chunk_end - file->audio_body) % alignment == 0 &&
           (!must_be_null || view_is_null(cf_source_peek(file->source, end, size)));
}

/* AIFF also states a count of samples. It may be lower than the size if the last block is padded.
 */
static bool agrees_with_count(struct chunked_file *file, uint64_t size, uint64_t counted)
{
    /* One extra byte is padding that the size includes, unless it could be an 8-bit sample. */
    return counted == size ||
           (counted < size && size - counted < file->block_size && size % file->block_size == 0) ||
           (counted + 1 == size &&
            is_padding(file, file->extent.start + counted, stride_of(file) == 1));
}

static cuflac_status check_last_sample(struct chunked_file *file)
{
    if (!file->extent.ends_within_sample)
        return CUFLAC_OK;
    return REFUSE_BECAUSE(file->input, length_cause(file),
                          "truncated: the audio ends within a sample");
}

static cuflac_status set_end(struct chunked_file *file, uint64_t chunk_end, bool is_stated)
{
    struct extent *extent = &file->extent;
    bool salvages = file->input->options.ignore_chunk_sizes;
    uint64_t size = chunk_end - extent->start, counted = file->counted_samples * stride_of(file);
    extent->chunk_end = chunk_end;
    extent->end = chunk_end - size % stride_of(file);
    if (is_stated && counted > 0 && !file->is_compressed) {
        if (agrees_with_count(file, size, counted)) {
            extent->end = extent->start + counted;
            return CUFLAC_OK;
        }
        if (!salvages && counted > size)
            return refuse_shorter(file, counted, size);
        if (!salvages)
            return REFUSE_BECAUSE(file->input, length_cause(file),
                                  "there is audio beyond the declared count of %" PRIu32 " samples",
                                  file->counted_samples);
    }
    if (extent->end == chunk_end || is_padding(file, extent->end, !is_stated))
        return CUFLAC_OK;
    if (salvages)
        cf_warn(&file->input->options.warner, "the audio ends within a sample, which is left out");
    extent->ends_within_sample = !salvages;
    return file->source->seekable ? check_last_sample(file) : CUFLAC_OK;
}

/* Ends the audio at `end` if nothing but chunks and tags follow. */
static cuflac_status try_end(struct chunked_file *file, uint64_t end)
{
    cf_source_peek(file->source, end - (end > file->source->position), 1); /* waits for a pipe */
    struct item audio = cf_audio_item(file, end);
    if (end > file->source->size || !cf_items_reach_end(file, cf_item_next(file, &audio)))
        return CUFLAC_OK;
    return set_end(file, end, true);
}

/* ---- Searching for the end ---- */

/*
 * The search for known items looks at every other pair of bytes, which is twice as fast. So each
 * item has two bits in the tables: one for its first two bytes, and one for its second and third.
 */
static void add_to_search(struct extent *extent, const void *id, unsigned number)
{
    const uint8_t *start = id;
    for (unsigned pair = 0; pair < 2; pair++) {
        uint64_t bit = (uint64_t)1 << (32 * pair + number % 32);
        extent->as_first[start[pair]] |= bit;
        extent->as_second[start[pair + 1]] |= bit;
    }
}

static void prepare_search(struct chunked_file *file)
{
    const void *const others[] = {"TAG", "ID3", "APE", file->first_bytes};
    unsigned count = 0;
    for (; count < sizeof others / sizeof *others; count++)
        add_to_search(&file->extent, others[count], count);
    for (const struct chunk_rule *rule = file->dialect->rules; rule && rule->id; rule++)
        add_to_search(&file->extent, rule->id, count++);
}

/* This is also true if the view ends within the item's first three bytes. */
static bool may_start_item(const struct extent *extent, struct view rest)
{
    uint64_t items = (uint32_t)extent->as_first[rest.data[0]];
    if (rest.size > 1)
        items &= extent->as_second[rest.data[1]];
    if (rest.size > 2)
        items &= extent->as_second[rest.data[2]] >> 32;
    return items != 0;
}

/* The number of bytes before the first place where a known item may start. */
static size_t count_sure_audio(const struct extent *extent, struct view view)
{
    for (size_t at = 0; at <= view.size; at += 2) {
        while (at + 2 <= view.size &&
               !(extent->as_first[view.data[at]] & extent->as_second[view.data[at + 1]]))
            at += 2;
        for (size_t start = at - (at > 0); start <= at && start < view.size; start++)
            if (may_start_item(extent, view_after(view, start)))
                return start;
    }
    return view.size;
}

/*
 * Searches what has arrived for a known chunk or tag from which others lead to the end of the
 * input. On a pipe, deciding that may mean waiting. So a pipe first gives out the samples before
 * such a place, and a recording is not held up.
 */
static cuflac_status search_end(struct chunked_file *file)
{
    struct source *source = file->source;
    struct extent *extent = &file->extent;

    /* A size that looks like a placeholder, or that is to be ignored, may still be right. */
    uint64_t stated_end = file->audio_start + file->audio_size;
    if (!extent->tried_stated_end && stated_end <= source_arrived(source) + MAX_BLOCK_PADDING) {
        extent->tried_stated_end = true;
        TRY(try_end(file, stated_end));
        if (extent->end != UNKNOWN_SIZE)
            return CUFLAC_OK;
    }

    /* A file is searched only as far back as a pipe can be, so that both give the same audio. */
    uint64_t tail = file->dialect ? MAX_LOOKAHEAD : 0;
    if (source_arrived(source) > extent->searched + tail)
        extent->searched = source_arrived(source) - tail;
    while (extent->searched < source_arrived(source)) {
        uint64_t at = extent->searched, size = min_u64(SEARCH_STEP, source_arrived(source) - at);
        extent->searched += count_sure_audio(extent, cf_source_peek(source, at, size));
        TRY(source->deferred);
        if (extent->searched > at)
            continue;
        if (source->size == UNKNOWN_SIZE && at >= source->position + stride_of(file))
            break;
        struct item item = cf_item_at(file, at);
        if ((item.kind != ITEM_CHUNK || item.rule) && cf_items_reach_end(file, at))
            break;
        extent->searched++;
    }
    return source->size == UNKNOWN_SIZE ? CUFLAC_OK : set_end(file, extent->searched, false);
}

/*
 * Detects joined files where no length is stated. Lowers `size` to the bytes from `start` that come
 * before any copy of the file's first bytes, and refuses the file if that leaves no sample.
 */
static cuflac_status check_one_file(struct chunked_file *file, uint64_t start, size_t *size)
{
    if (!file->dialect || !has_placeholder(file) || file->input->options.ignore_chunk_sizes)
        return CUFLAC_OK;
    size_t length = (size_t)min_u64(sizeof file->first_bytes, file->audio_start - file->start);
    *size = (size_t)min_u64(*size, MAX_COPY_SEARCH_STEP - MAX_COPY_SEARCH_STEP % stride_of(file));
    /* If a copy has begun to arrive, search_end has seen it and has waited for its rest. */
    uint64_t searched = min_u64(*size + length - 1, source_arrived(file->source) - start);
    struct view view = cf_source_peek(file->source, start, searched);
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

/* ---- Opening, reading and closing ---- */

static cuflac_status find_end(struct chunked_file *file)
{
    struct source *source = file->source;
    uint64_t stated_end = file->audio_start + file->audio_size;

    /* A 32-bit size wraps at 4 GiB. The size of the file itself gives back the lost upper bits. */
    uint64_t lost = source->seekable ? (source->size - min_u64(stated_end, source->size)) >> 32 : 0;
    if (file->has_32_bit_size && lost > 0)
        TRY(try_end(file, stated_end + (lost << 32)));
    if (file->extent.end != UNKNOWN_SIZE)
        return CUFLAC_OK;

    if (!has_placeholder(file) && !file->input->options.ignore_chunk_sizes)
        return source->seekable && stated_end > source->size ? cf_extent_refuse_truncated(file)
                                                             : set_end(file, stated_end, true);
    file->extent.searched = file->extent.start;
    if (file->dialect)
        prepare_search(file);
    return source->seekable ? search_end(file) : CUFLAC_OK;
}

cuflac_status cf_extent_open(struct chunked_file *file)
{
    struct source *source = file->source;
    struct input_info *info = &file->input->info;
    struct extent *extent = &file->extent;
    extent->start = file->audio_start;
    extent->end = UNKNOWN_SIZE;

    /* libsndfile cannot go back to update its header on a pipe, so it writes a second one. */
    if (file->audio_size == 0 && cf_item_at(file, extent->start).kind == ITEM_HEADER_COPY) {
        extent->start += file->audio_start - file->start;
        extent->tried_stated_end = true;
        TRY(cf_source_seek(source, extent->start));
    }
    extent->starts_as_noise = cf_looks_like_noise(
        file, extent->start, min_u64(file->audio_size, source_arrived(source) - extent->start));

    TRY(find_end(file));
    if (extent->end != UNKNOWN_SIZE)
        info->samples = (extent->end - extent->start) / stride_of(file);
    else if (!has_placeholder(file))
        info->expected_samples = file->audio_size / stride_of(file);

    /* Compressed audio does not pass through cf_extent_limit, so it is checked now. */
    for (uint64_t at = extent->start; file->is_compressed && at < extent->end;) {
        size_t size = (size_t)min_u64(extent->end - at, SIZE_MAX);
        TRY(check_one_file(file, at, &size));
        at += size;
    }

    uint64_t stated_end = file->audio_start + file->audio_size;
    if (source->seekable && file->dialect)
        TRY(cf_trailer_read(file));
    else if (file->dialect && file->dialect->audio_id) /* CAF states no end of its own */
        info->expects_late_blocks =
            file->stated_end == 0 || file->stated_end > stated_end + file->dialect->alignment;
    return cf_source_seek(source, extent->start);
}

cuflac_status cf_extent_limit(struct chunked_file *file, size_t *size)
{
    struct source *source = file->source;
    const struct extent *extent = &file->extent;
    uint64_t position = source->position;
    if (!source->seekable && position < extent->end) {
        struct view sample;
        TRY(cf_source_view(source, position, stride_of(file), &sample));
        if (extent->end == UNKNOWN_SIZE)
            TRY(search_end(file));
        uint64_t sure = extent->end == UNKNOWN_SIZE ? extent->searched : source_arrived(source);
        if (source->size == UNKNOWN_SIZE)
            *size = (size_t)min_u64(*size, sure - position - (sure - position) % stride_of(file));
    }
    /* The end was found too late: some padding has already been given out as audio. */
    if (extent->end < position)
        return REFUSE(file->input, "the header is damaged: its count of samples is too small");
    *size = (size_t)min_u64(*size, extent->end - position);
    return check_one_file(file, position, size);
}

cuflac_status cf_extent_close(struct chunked_file *file)
{
    struct source *source = file->source;
    TRY(check_last_sample(file));
    if (source->seekable || !file->dialect)
        return cf_source_seek(source, source->size);
    return cf_source_pass(source, file->extent.chunk_end) ? cf_trailer_read(file)
                                                          : cf_extent_refuse_truncated(file);
}
