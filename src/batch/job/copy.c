/* Reads a file as plain bytes: to copy it into a mirror, and to tell later whether it changed. */
#include "batch/job/steps.h"

#include "base/bytes.h"
#include "base/names.h"

/* A stretch of a file. */
struct extent {
    uint64_t start, end;
};

/* The bytes at an offset, with nulls for any that cannot be read. */
static struct view peek(const struct input_file *file, uint64_t offset, uint8_t *bytes, size_t size)
{
    size_t count;
    memset(bytes, 0, size);
    cf_file_read_at(file->origin.file, offset, bytes, size, &count);
    return (struct view){bytes, size};
}

static struct extent media_of_mp4(const struct input_file *file, struct extent all)
{
    uint8_t box[16];
    for (uint64_t at = 0, size; at < all.end; at += size) {
        peek(file, at, box, sizeof box);
        size = load_be32(box) == 1 ? load_be64(box + 8) : load_be32(box);
        if (size < 8 || size > all.end - at)
            break;
        if (memcmp(box + 4, "mdat", 4) == 0)
            return (struct extent){at, at + size};
    }
    return all;
}

/* The header pages, which hold the tags, have no granule position. */
static struct extent media_of_ogg(const struct input_file *file, struct extent all)
{
    uint8_t page[27 + UINT8_MAX];
    while (view_matches(peek(file, all.start, page, sizeof page), "OggS") &&
           (int64_t)load_le64(page + 6) <= 0) {
        all.start += 27u + page[26];
        for (size_t i = 0; i < page[26]; i++)
            all.start += page[27 + i];
    }
    return all;
}

/*
 * A tagger may keep a file's size and time, which would look like decay. This finds the part of the
 * file that taggers leave alone. A playlist has none, since the mirror writes its own text for it.
 */
static struct extent find_audio(const struct input_file *file)
{
    enum name_kind kind = cf_name_kind(path_name(file->path));
    struct extent extent = {0, kind == NAME_PLAYLIST ? 0 : file->origin.found.size};
    if (kind < NAME_LOSSY)
        return extent;
    uint8_t bytes[10];
    struct view start = peek(file, 0, bytes, sizeof bytes);
    if (view_matches(start, "????ftyp"))
        return media_of_mp4(file, extent);
    if (view_matches(start, "OggS"))
        return media_of_ogg(file, extent);
    if (view_matches(start, "ID3"))
        extent.start = 10 + (uint64_t)(bytes[6] << 21 | bytes[7] << 14 | bytes[8] << 7 | bytes[9]);
    if (extent.end >= 128 && view_matches(peek(file, extent.end - 128, bytes, 3), "TAG"))
        extent.end -= 128;
    return extent;
}

cuflac_status cf_read_bytes(struct job *job, const struct input_file *file, struct output *copy,
                            struct fingerprint *fingerprint)
{
    struct extent audio = find_audio(file);
    struct digest of_audio = {0}, of_all = {0};
    uint8_t bytes[TRANSFER_BYTES];
    for (size_t size = sizeof bytes; size == sizeof bytes;) {
        uint64_t at = of_all.length;
        TRY(check_cancelled(job->runner->cancelled, job->error));
        if (file == &job->input)
            cf_job_advance(job, at);
        TRY(cf_check(job->error, cf_file_read_at(file->origin.file, at, bytes, sizeof bytes, &size),
                     "cannot read%s", file == &job->input ? "" : " the output"));
        if (copy)
            TRY(cf_output_write(copy, bytes, size, job->error));
        cf_digest_add(&of_all, bytes, size);
        uint64_t start = audio.start > at ? audio.start : at, end = min_u64(audio.end, at + size);
        if (start < end)
            cf_digest_add(&of_audio, bytes + (start - at), (size_t)(end - start));
    }
    *fingerprint = (struct fingerprint){cf_digest_value(&of_audio), cf_digest_value(&of_all)};
    return CUFLAC_OK;
}

cuflac_status cf_read_copy(struct job *job, struct output *copy)
{
    struct view playlist = job->entry->playlist;
    struct fingerprint read;
    TRY(cf_read_bytes(job, &job->input, playlist.data ? NULL : copy, &read));
    job->target->stamps.audio = read.audio;
    job->target->stamps.recipe =
        playlist.data ? cf_digest_of(playlist.data, playlist.size) : read.content;
    return copy ? cf_output_write(copy, playlist.data, playlist.size, job->error) : CUFLAC_OK;
}

cuflac_status cf_fingerprint_of(struct job *job, const char *path, struct fingerprint *fingerprint)
{
    struct input_file file = {.path = path};
    cuflac_status status = cf_input_file_open_bytes(&file, job->error);
    if (status == CUFLAC_OK)
        status = cf_read_bytes(job, &file, NULL, fingerprint);
    cf_input_file_close(&file);
    return status;
}
