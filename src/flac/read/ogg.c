/*
 * Joins the bodies of one stream's pages, and checks the other pages. They are read straight from
 * the source, because libogg's own buffer cannot skip a page.
 */
#include "flac/read/ogg.h"

#include <ogg/ogg.h>

enum {
    CHECKSUM_OFFSET = 22
};

/* ---- Pages ---- */

static void note_fault(struct ogg_reader *reader, const char *what)
{
    if (!reader->fault) {
        reader->fault = what;
        reader->fault_offset = source_arrived(&reader->stream);
    }
}

static size_t size_of(const ogg_page *page)
{
    return (size_t)(page->header_len + page->body_len);
}

/* Shows the header at the file's position, unchecked. The page has no size if none is there. */
static cuflac_status view_header(struct source *file, ogg_page *page)
{
    struct view view;
    *page = (ogg_page){0};
    TRY(cf_source_view(file, file->position, PAGE_HEADER_SIZE, &view));
    if (view.size < PAGE_HEADER_SIZE || !view_matches(view, "OggS"))
        return CUFLAC_OK;
    page->header_len = PAGE_HEADER_SIZE + view.data[PAGE_HEADER_SIZE - 1];
    TRY(cf_source_view(file, file->position, (size_t)page->header_len, &view));
    page->header = (uint8_t *)view.data;
    for (size_t i = PAGE_HEADER_SIZE; i < view.size; i++)
        page->body_len += view.data[i];
    return CUFLAC_OK;
}

static bool has_good_checksum(const ogg_page *page)
{
    uint8_t header[PAGE_HEADER_SIZE + 255];
    ogg_page copy = *page;
    copy.header = memcpy(header, page->header, (size_t)page->header_len);
    ogg_page_checksum_set(&copy);
    return load_le32(header + CHECKSUM_OFFSET) == load_le32(page->header + CHECKSUM_OFFSET);
}

/* Moves to the next good page and shows it, or else sets `ended`. */
static cuflac_status find_page(struct ogg_reader *reader, ogg_page *page)
{
    struct source *file = reader->file;
    for (;;) {
        struct view view;
        TRY(view_header(file, page));
        size_t size = (size_t)max_u64(size_of(page), PAGE_HEADER_SIZE);
        TRY(cf_source_view(file, file->position, size, &view));
        page->header = (uint8_t *)view.data;
        if (view.size == size && size_of(page) > 0) {
            page->body = page->header + page->header_len;
            if (has_good_checksum(page))
                return CUFLAC_OK;
        }
        if (view.size > 0 || !reader->page.is_last)
            note_fault(reader, view.size < size ? "the Ogg stream is truncated"
                                                : "an Ogg page fails its checksum");
        reader->ended = view.size == 0;
        if (reader->ended)
            return CUFLAC_OK;

        TRY(cf_source_view_some(file, file->position, SMALL_READ, &view));
        const uint8_t *next = memchr(view.data + 1, 'O', view.size - 1);
        TRY(cf_source_seek(file, file->position + (next ? (size_t)(next - view.data) : view.size)));
    }
}

/* Makes the page's body, but for its first `skipped` bytes, the next part of the stream. */
static cuflac_status enter_page(struct ogg_reader *reader, const ogg_page *page, size_t skipped)
{
    reader->has_stream = true;
    reader->page = (struct ogg_cursor){ogg_page_serialno(page), (uint32_t)ogg_page_pageno(page) + 1,
                                       (size_t)page->body_len - skipped, ogg_page_eos(page)};
    return cf_source_seek(reader->file, reader->file->position + size_of(page) - reader->page.left);
}

static bool continues_stream(const struct ogg_reader *reader, const ogg_page *page)
{
    return !ogg_page_bos(page) && ogg_page_serialno(page) == reader->page.serial_number;
}

static cuflac_status start_stream(struct ogg_reader *reader, const ogg_page *page)
{
    struct error *error = reader->file->error;
    struct view body = {page->body, (size_t)page->body_len};
    bool is_flac = view_matches(body, "\177FLAC\1???fLaC");
    if (!reader->has_stream && !is_flac)
        return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_NOT_AUDIO,
                            "the Ogg file does not start with FLAC audio");
    if (reader->has_stream && !(is_flac && reader->page.is_last))
        return FAIL(error, CUFLAC_ERROR_INPUT,
                    "the Ogg file holds more than one stream, and they are not a chain of whole "
                    "FLAC streams; split it first");
    if (reader->has_stream && !reader->takes_chain)
        return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_CHAINED_STREAM,
                            "the Ogg file holds more than one stream, in a chain");
    reader->next_stream = reader->has_stream ? reader->file->position : 0;
    return enter_page(reader, page, MAPPING_SIZE);
}

static cuflac_status take_page(struct ogg_reader *reader, const ogg_page *page)
{
    if (reader->has_stream && continues_stream(reader, page)) {
        if ((uint32_t)ogg_page_pageno(page) != reader->page.next_page)
            note_fault(reader, "an Ogg page is missing");
        return enter_page(reader, page, 0);
    }
    /* The pages of an Ogg Skeleton are ignored, since it only describes the other streams. */
    bool starts = ogg_page_bos(page) || !reader->has_stream || reader->page.is_last;
    if (starts && !view_matches((struct view){page->body, (size_t)page->body_len}, "fishead"))
        return start_stream(reader, page);
    return cf_source_seek(reader->file, reader->file->position + size_of(page));
}

/* ---- The stream ---- */

static cuflac_status read_stream(void *user, uint64_t offset, void *to, size_t size, size_t *count,
                                 struct error *error)
{
    (void)offset;
    (void)error; /* it is the file's */
    struct ogg_reader *reader = user;
    while (reader->page.left == 0 && !reader->ended) {
        ogg_page page;
        TRY(find_page(reader, &page));
        if (!reader->ended)
            TRY(take_page(reader, &page));
    }
    size = reader->next_stream ? 0 : (size_t)min_u64(size, reader->page.left);
    TRY(cf_source_read(reader->file, to, size, count));
    reader->page.left -= *count;
    return CUFLAC_OK;
}

void cf_ogg_open(struct ogg_reader *reader, struct source *file, bool takes_chain)
{
    reader->file = file;
    reader->takes_chain = takes_chain;
    cf_source_open(&reader->stream, &(struct source_io){read_stream, reader, UNKNOWN_SIZE},
                   file->error);
    reader->stream.read_size = SMALL_READ;
}

void cf_ogg_enter_next_stream(struct ogg_reader *reader)
{
    reader->next_stream = 0;
    cf_source_restart(&reader->stream);
}

cuflac_status cf_ogg_restart(struct ogg_reader *reader, uint64_t offset)
{
    cf_ogg_enter_next_stream(reader);
    reader->page = (struct ogg_cursor){0};
    reader->has_stream = reader->ended = false;
    reader->fault = NULL;
    return cf_source_seek(reader->file, offset);
}

cuflac_status cf_ogg_jump(struct ogg_reader *reader, int serial_number, uint64_t offset,
                          bool *is_found)
{
    ogg_page page;
    TRY(cf_ogg_restart(reader, offset));
    reader->page.serial_number = serial_number;
    TRY(find_page(reader, &page));
    reader->fault = NULL; /* the offset need not be a page's */
    *is_found = !reader->ended && continues_stream(reader, &page);
    return *is_found ? enter_page(reader, &page, 0) : CUFLAC_OK;
}

/* ---- Metadata that is read later ---- */

/* The reader whose stream this is, or null for a native file. */
static struct ogg_reader *reader_of(const struct source *source)
{
    return source->io.read == read_stream ? source->io.user : NULL;
}

cuflac_status cf_skip_to(struct source *source, uint64_t offset)
{
    struct ogg_reader *reader = reader_of(source);
    bool skips_pages = reader && reader->file->seekable && !reader->next_stream;
    while (skips_pages && source_arrived(source) + reader->page.left <= offset) {
        struct source *file = reader->file;
        uint64_t reached = source_arrived(source) + reader->page.left;
        cf_source_restart(source);
        source->position = source->offset = reached;
        TRY(cf_source_seek(file, file->position + reader->page.left));
        reader->page.left = 0;

        /* Any page but the expected one is left for reading, which finds what is wrong. */
        ogg_page page = {0};
        if (reached < offset)
            TRY(view_header(file, &page));
        skips_pages = size_of(&page) > 0 && size_of(&page) <= file->size - file->position &&
                      reached + (uint64_t)page.body_len <= offset &&
                      continues_stream(reader, &page);
        if (skips_pages)
            TRY(take_page(reader, &page));
    }
    return cf_source_seek(source, offset);
}

bool cf_bookmark(const struct source *source, struct bookmark *mark)
{
    const struct ogg_reader *reader = reader_of(source);
    *mark = (struct bookmark){.offset = source->position};
    if (!reader)
        return source->seekable;
    /* The stream reads from one page at a time, so all that it has read ahead is from this one. */
    size_t ahead = (size_t)(source_arrived(source) - source->position);
    *mark = (struct bookmark){reader->file->position - ahead, true, reader->page};
    mark->page.left += ahead;
    return reader->file->seekable;
}

struct source *cf_open_at_bookmark(struct source *file, const struct bookmark *mark,
                                   struct ogg_reader *reader)
{
    file->position = mark->offset;
    if (!mark->is_in_ogg)
        return file;
    cf_ogg_open(reader, file, false);
    reader->page = mark->page;
    reader->has_stream = true;
    return &reader->stream;
}
