/* Reads cue sheets as rippers, editors and web pages leave them. */
#include "flac/metadata/cue_text.h"

#include "base/digits.h"

cuflac_status cf_cue_convert(struct view bytes, const char *charset, char **text,
                             struct error *error)
{
    TRY(cf_text_load(bytes.data, bytes.size, charset, text, error));

    /* Spaces stand in for DOS's end-of-file mark, and for a web page's no-break spaces. */
    for (char *at = *text; *at; at++) {
        if (strncmp(at, "\xC2\xA0", 2) == 0)
            memset(at, ' ', 2);
        else if (*at == '\x1A')
            *at = ' ';
    }
    return CUFLAC_OK;
}

/* A line ends in CR, LF, or LF after the CRs that each conversion to DOS form has added. */
bool cf_cue_next_line(struct cue_text *text)
{
    text->at += strcspn(text->at, "\r\n");
    size_t returns = strspn(text->at, "\r");
    bool has_feed = text->at[returns] == '\n';
    text->at += returns + has_feed;
    if (*text->at)
        text->line += has_feed ? 1 : returns;
    return *text->at;
}

const char *cf_cue_word(struct cue_text *text)
{
    text->at += strspn(text->at, " \t\"");
    size_t length = strcspn(text->at, " \t\"\r\n");
    size_t kept = length < sizeof text->word ? length : sizeof text->word - 1;
    for (size_t i = 0; i < kept; i++)
        text->word[i] = upper_case(text->at[i]);
    text->word[kept] = '\0';
    text->at += length;
    return text->word;
}

bool cf_cue_integer(struct cue_text *text, uint64_t max, uint64_t *value)
{
    const char *word = cf_cue_word(text);
    return read_integer(&word, max, value) && !*word;
}

bool cf_cue_sectors(const char *word, uint64_t *sectors)
{
    uint64_t minutes, seconds, rest;
    if (!read_integer(&word, MAX_MINUTES, &minutes) || *word++ != ':' ||
        !read_integer(&word, 59, &seconds) || *word++ != ':' ||
        !read_integer(&word, SECTORS_PER_SECOND - 1, &rest) || *word)
        return false;
    *sectors = (minutes * 60 + seconds) * SECTORS_PER_SECOND + rest;
    return true;
}
