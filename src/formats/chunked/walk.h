/* The steps of reading a chunked file, which the files of this folder share. */
#ifndef CUFLAC_FORMATS_CHUNKED_WALK_H
#define CUFLAC_FORMATS_CHUNKED_WALK_H

#include "formats/chunked/chunked.h"
#include "formats/tags/loose.h"

/* The cause to report for a wrong length. Only plain PCM can be salvaged by ignoring it. */
static inline cuflac_cause length_cause(const struct chunked_file *file)
{
    return file->is_compressed ? CUFLAC_CAUSE_OTHER : CUFLAC_CAUSE_WRONG_LENGTH;
}

/* ---- item.c: identifies what lies at an offset, without moving the position ---- */

/* Reads a chunk's header. The kind is ITEM_JUNK if the id does not look like a chunk's. */
struct item cf_chunk_at(struct chunked_file *file, uint64_t offset);

/* The same behind the audio, where there may be items of any kind. */
struct item cf_item_at(struct chunked_file *file, uint64_t offset);

/* The offset of the next item: past a chunk's padding, unless the writer left that out. */
uint64_t cf_item_next(struct chunked_file *file, const struct item *item);

/* The audio chunk, if it ends at that offset. */
struct item cf_audio_item(const struct chunked_file *file, uint64_t end);

/* Whether whole chunks and tags fill the rest of the input. Audio does not do that by chance. */
bool cf_items_reach_end(struct chunked_file *file, uint64_t offset);

/* ---- walk.c and trailer.c: go through the items before and behind the audio ---- */

/* Reads the header of a file whose dialect is set, and stops where the audio starts. */
cuflac_status cf_walk_header(struct chunked_file *file);

/* Reads a chunk or a tag, and keeps it or notes its loss. */
cuflac_status cf_walk_visit(struct chunked_file *file, const struct item *item);

/* Moves the position past an item and its padding. False if the input ends within the item. */
bool cf_walk_pass(struct chunked_file *file, const struct item *item);

/* Rules that dialects share: for ID3v2, and for a Core Audio channel layout. */
void cf_walk_read_id3(struct chunked_file *file, struct view body);
cuflac_status cf_walk_read_layout(struct chunked_file *file, struct view body);

/* Whether the bytes, read as the file's samples, jump about as text and compressed data do. */
bool cf_looks_like_noise(struct chunked_file *file, uint64_t offset, uint64_t size);

/* Reads from the end of the audio chunk to the end of the input. Refuses data that may be audio. */
cuflac_status cf_trailer_read(struct chunked_file *file);

/* ---- extent.c: finds where the audio ends ---- */

/* Finds the end if it can. For a file, it also reads and checks all that follows. */
cuflac_status cf_extent_open(struct chunked_file *file);

/*
 * Lowers `size` to what is surely audio from the source's position on: 0 only at the end. On a pipe
 * it waits for one sample, and gives no more than has arrived.
 */
cuflac_status cf_extent_limit(struct chunked_file *file, size_t *size);

/* Call it after the last sample. For a pipe, it reads and checks what follows the audio. */
cuflac_status cf_extent_close(struct chunked_file *file);

/* Reports that the input has ended before the audio's stated end. */
cuflac_status cf_extent_refuse_truncated(struct chunked_file *file);

/* ---- foreign.c: keeps the chunks as foreign metadata ---- */

/* Decides, once the container is known, whether the calls below keep anything. */
cuflac_status cf_foreign_start(struct chunked_file *file);

/* Keeps a range of the source, followed by `padding` nulls. */
cuflac_status cf_foreign_keep(struct chunked_file *file, uint64_t offset, uint64_t size,
                              size_t padding);

/* Notes that the chunks cannot be kept, for that reason. It is an error if they were to be kept. */
cuflac_status cf_foreign_give_up(struct chunked_file *file, const char *reason);

/* Call it after the last chunk. Warns if the file will not come back byte for byte. */
void cf_foreign_finish(struct chunked_file *file);

#endif
