/* Joins the bodies of the pages of one logical stream, and checks the others. */
#include "flac/read/ogg.h"

#include "flac/read/flac_stream.h"

#include <ogg/ogg.h>
#include <stdlib.h>
#include <string.h>

enum {
    READ_SIZE = 64 << 10,
    MAPPING_SIZE = 9 /* what the first packet has before "fLaC" */
};

struct ogg_reader {
    struct input *input;
    ogg_sync_state sync;
    struct view body; /* what is left of the current page */
    bool has_stream, has_last_page, ended;
    int serial_number;
    uint32_t next_page;
};

cuflac_status cf_ogg_reader_new(struct input *input, struct ogg_reader **reader)
{
    *reader = calloc(1, sizeof **reader);
    if (!*reader)
        return FAIL_MEMORY(&input->error);
    (*reader)->input = input;
    ogg_sync_init(&(*reader)->sync);
    return CUFLAC_OK;
}

void cf_ogg_reader_free(struct ogg_reader *reader)
{
    if (reader)
        ogg_sync_clear(&reader->sync);
    free(reader);
}

static cuflac_status feed(struct ogg_reader *reader, bool *fed)
{
    char *room = ogg_sync_buffer(&reader->sync, READ_SIZE);
    if (!room)
        return FAIL_MEMORY(&reader->input->error);
    size_t count;
    TRY(cf_source_read(&reader->input->source, room, READ_SIZE, &count));
    ogg_sync_wrote(&reader->sync, (long)count);
    *fed = count > 0;
    return CUFLAC_OK;
}

static cuflac_status start_stream(struct ogg_reader *reader, const ogg_page *page)
{
    static const struct tag_name lossy[] = {
        {"\1vorbis", "Ogg Vorbis"}, {"OpusHead", "Opus"}, {"Speex", "Speex"}, {0}};
    struct input *input = reader->input;
    struct view body = {page->body, (size_t)page->body_len};
    bool is_flac = cf_view_matches(body, "\177FLAC\1???fLaC");
    if (is_flac && !reader->has_stream) {
        reader->has_stream = true;
        reader->serial_number = ogg_page_serialno(page);
        reader->next_page = (uint32_t)ogg_page_pageno(page) + 1;
        reader->has_last_page = ogg_page_eos(page);
        reader->body = (struct view){body.data + MAPPING_SIZE, body.size - MAPPING_SIZE};
        return CUFLAC_OK;
    }
    if (cf_view_matches(body, "fishead")) /* Ogg Skeleton, which only describes the others */
        return CUFLAC_OK;
    if (reader->has_stream)
        return REFUSE(input, "the Ogg file holds more than one stream, chained or multiplexed; "
                             "split it first");
    for (const struct tag_name *coding = lossy; coding->own; coding++)
        if (cf_view_matches(body, coding->own))
            return cf_refuse_coding(input, coding->usual);
    return REFUSE(input, "the Ogg file does not start with FLAC audio");
}

static cuflac_status take_page(struct ogg_reader *reader, const ogg_page *page)
{
    if (ogg_page_bos(page) || !reader->has_stream)
        return start_stream(reader, page);
    if (ogg_page_serialno(page) != reader->serial_number)
        return reader->has_last_page ? start_stream(reader, page) : CUFLAC_OK;
    if ((uint32_t)ogg_page_pageno(page) != reader->next_page)
        TRY(cf_flac_damage(reader->input, "an Ogg page is missing"));
    reader->next_page = (uint32_t)ogg_page_pageno(page) + 1;
    reader->has_last_page = ogg_page_eos(page);
    reader->body = (struct view){page->body, (size_t)page->body_len};
    return CUFLAC_OK;
}

cuflac_status cf_ogg_reader_ended(struct ogg_reader *reader, bool *ended)
{
    while (reader->body.size == 0 && !reader->ended) {
        ogg_page page;
        long size = ogg_sync_pageseek(&reader->sync, &page);
        bool fed = true;
        if (size > 0)
            TRY(take_page(reader, &page));
        else if (size < 0)
            TRY(cf_flac_damage(reader->input, "an Ogg page fails its checksum"));
        else
            TRY(feed(reader, &fed));
        reader->ended = !fed;
        if (reader->ended && (!reader->has_last_page || reader->sync.fill > reader->sync.returned))
            TRY(cf_flac_damage(reader->input, "the Ogg stream is truncated"));
    }
    *ended = reader->ended;
    return CUFLAC_OK;
}

cuflac_status cf_ogg_reader_read(struct ogg_reader *reader, uint8_t *to, size_t size, size_t *count)
{
    bool ended;
    TRY(cf_ogg_reader_ended(reader, &ended));
    *count = (size_t)min_u64(size, reader->body.size);
    if (*count > 0) {
        memcpy(to, reader->body.data, *count);
        reader->body.data += *count;
        reader->body.size -= *count;
    }
    return CUFLAC_OK;
}
