/* Joins the bodies of the pages of one logical stream, and checks the others. */
#include "flac/read/ogg.h"

enum {
    READ_SIZE = 64 << 10,
    MAPPING_SIZE = 9 /* what the first packet has before "fLaC" */
};

static cuflac_status damage(struct ogg_reader *reader, const char *what)
{
    return report_damage(reader->damage, what, reader->file->error);
}

static cuflac_status feed(struct ogg_reader *reader)
{
    char *room = ogg_sync_buffer(&reader->sync, READ_SIZE);
    if (!room)
        return FAIL_MEMORY(reader->file->error);
    size_t count;
    TRY(cf_source_read(reader->file, room, READ_SIZE, &count));
    ogg_sync_wrote(&reader->sync, (long)count);
    reader->ended = count == 0;
    if (reader->ended && (!reader->has_last_page || reader->sync.fill > reader->sync.returned))
        return damage(reader, "the Ogg stream is truncated");
    return CUFLAC_OK;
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
        TRY(damage(reader, "an Ogg page is missing"));
    reader->next_page = (uint32_t)ogg_page_pageno(page) + 1;
    reader->has_last_page = ogg_page_eos(page);
    reader->body = (struct view){page->body, (size_t)page->body_len};
    return CUFLAC_OK;
}

static cuflac_status read_stream(void *user, uint64_t offset, void *to, size_t size, size_t *count,
                                 struct error *error)
{
    (void)offset;
    (void)error; /* it is the file's */
    struct ogg_reader *reader = user;
    while (reader->body.size == 0 && !reader->ended) {
        ogg_page page;
        long page_size = ogg_sync_pageseek(&reader->sync, &page);
        TRY(page_size > 0   ? take_page(reader, &page)
            : page_size < 0 ? damage(reader, "an Ogg page fails its checksum")
                            : feed(reader));
    }
    *count = reader->at_next_stream ? 0 : (size_t)min_u64(size, reader->body.size);
    if (*count > 0) {
        memcpy(to, reader->body.data, *count);
        reader->body = view_after(reader->body, *count);
    }
    return CUFLAC_OK;
}

struct source_io cf_ogg_next_stream(struct ogg_reader *reader)
{
    reader->at_next_stream = false;
    return (struct source_io){read_stream, reader, UNKNOWN_SIZE};
}

void cf_ogg_reader_clear(struct ogg_reader *reader)
{
    ogg_sync_clear(&reader->sync);
}
