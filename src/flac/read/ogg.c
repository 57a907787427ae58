/* Joins the bodies of the pages of one logical stream, and checks the others. */
#include "flac/read/ogg.h"

enum {
    MOST_READ = 64 << 10,
    MAPPING_SIZE = 9 /* what the first packet has before "fLaC" */
};

static void note_damage(struct ogg_reader *reader, const char *what)
{
    if (!reader->damage->waiting) {
        reader->damage->waiting = what;
        reader->damage->waiting_offset = reader->given;
    }
}

static size_t unsynced_bytes(const struct ogg_reader *reader)
{
    return (size_t)(reader->sync.fill - reader->sync.returned);
}

/* Gives libogg up to `size` more bytes, or those that the page which it has begun still lacks. */
static cuflac_status feed(struct ogg_reader *reader, size_t size)
{
    struct source *file = reader->file;
    size_t page_size = (size_t)reader->sync.headerbytes + (size_t)reader->sync.bodybytes;
    if (page_size > unsynced_bytes(reader) + size)
        size = page_size - unsynced_bytes(reader);
    struct view view;
    TRY(cf_source_view_some(file, file->position, (size_t)min_u64(size, MOST_READ), &view));
    char *room = ogg_sync_buffer(&reader->sync, (long)view.size);
    if (!room)
        return FAIL_MEMORY(file->error);
    memcpy(room, view.data, view.size);
    ogg_sync_wrote(&reader->sync, (long)view.size);
    reader->ended = view.size == 0;
    if (reader->ended && (!reader->has_last_page || unsynced_bytes(reader) > 0))
        note_damage(reader, "the Ogg stream is truncated");
    return cf_source_seek(file, file->position + view.size);
}

static cuflac_status start_stream(struct ogg_reader *reader, const ogg_page *page)
{
    struct error *error = reader->file->error;
    struct view body = {page->body, (size_t)page->body_len};
    if (view_matches(body, "fishead")) /* Ogg Skeleton, which only describes the others */
        return CUFLAC_OK;
    bool is_flac = view_matches(body, "\177FLAC\1???fLaC");
    if (!reader->has_stream && !is_flac)
        return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_NOT_AUDIO,
                            "the Ogg file does not start with FLAC audio");
    if (reader->has_stream && !(is_flac && reader->has_last_page))
        return FAIL(error, CUFLAC_ERROR_INPUT,
                    "the Ogg file holds more than one stream, and they are not a chain of whole "
                    "FLAC streams; split it first");
    if (reader->has_stream && !reader->takes_chain)
        return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_CHAINED_STREAM,
                            "the Ogg file holds more than one stream, in a chain");

    reader->at_next_stream = reader->has_stream;
    reader->has_stream = true;
    reader->stream_offset = cf_ogg_page_end(reader) - (uint64_t)(page->header_len + page->body_len);
    reader->serial_number = ogg_page_serialno(page);
    reader->next_page = (uint32_t)ogg_page_pageno(page) + 1;
    reader->has_last_page = ogg_page_eos(page);
    reader->body = view_after(body, MAPPING_SIZE);
    return CUFLAC_OK;
}

static cuflac_status take_page(struct ogg_reader *reader, const ogg_page *page)
{
    if (ogg_page_bos(page) || !reader->has_stream)
        return start_stream(reader, page);
    if (ogg_page_serialno(page) != reader->serial_number)
        return reader->has_last_page ? start_stream(reader, page) : CUFLAC_OK;
    if ((uint32_t)ogg_page_pageno(page) != reader->next_page)
        note_damage(reader, "an Ogg page is missing");
    reader->next_page = (uint32_t)ogg_page_pageno(page) + 1;
    reader->has_last_page = ogg_page_eos(page);
    reader->body = (struct view){page->body, (size_t)page->body_len};
    return CUFLAC_OK;
}

static cuflac_status read_stream(void *user, uint64_t offset, void *to, size_t size, size_t *count,
                                 struct error *error)
{
    (void)error; /* it is the file's */
    struct ogg_reader *reader = user;
    reader->given = offset;
    while (reader->body.size == 0 && !reader->ended) {
        ogg_page page;
        long page_size = ogg_sync_pageseek(&reader->sync, &page);
        if (page_size < 0)
            note_damage(reader, "an Ogg page fails its checksum");
        else
            TRY(page_size > 0 ? take_page(reader, &page) : feed(reader, size));
    }
    *count = reader->at_next_stream ? 0 : (size_t)min_u64(size, reader->body.size);
    if (*count > 0) {
        memcpy(to, reader->body.data, *count);
        reader->body = view_after(reader->body, *count);
    }
    return CUFLAC_OK;
}

struct source_io cf_ogg_stream_io(struct ogg_reader *reader)
{
    return (struct source_io){read_stream, reader, UNKNOWN_SIZE};
}

void cf_ogg_reader_clear(struct ogg_reader *reader)
{
    ogg_sync_clear(&reader->sync);
}

uint64_t cf_ogg_page_end(const struct ogg_reader *reader)
{
    return reader->file->position - unsynced_bytes(reader);
}

cuflac_status cf_ogg_restart(struct ogg_reader *reader, uint64_t offset)
{
    ogg_sync_reset(&reader->sync);
    reader->body.size = 0;
    reader->has_stream = reader->has_last_page = reader->ended = reader->at_next_stream = false;
    reader->damage->waiting = NULL;
    return cf_source_seek(reader->file, offset);
}

cuflac_status cf_ogg_jump(struct ogg_reader *reader, uint64_t offset, bool *is_found)
{
    ogg_page page;
    long page_size = 0;
    TRY(cf_ogg_restart(reader, offset));
    while (!reader->ended && (page_size = ogg_sync_pageseek(&reader->sync, &page)) <= 0)
        if (page_size == 0)
            TRY(feed(reader, SMALL_READ));
    *is_found =
        page_size > 0 && !ogg_page_bos(&page) && ogg_page_serialno(&page) == reader->serial_number;
    if (!*is_found)
        return CUFLAC_OK;
    reader->has_stream = true;
    reader->next_page = (uint32_t)ogg_page_pageno(&page);
    return take_page(reader, &page);
}
