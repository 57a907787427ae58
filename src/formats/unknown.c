/* Guesses whether an unknown input could be raw PCM, so that no advice leads to noise. */
#include "formats/reader.h"

#include <ctype.h>

enum {
    SIGNATURE_SIZE = 4,
    MAX_SHEET_START = 16 << 10
};

/* Text, and the signatures of most formats, start with printable characters. These do not. */
/* clang-format off */
static const char *const other_signatures[] = {
    "\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF",                        /* byte order marks */
    "\xFF\xD8\xFF", "\x89PNG",                                     /* JPEG and PNG */
    "PK\3\4", "7z\xBC\xAF", "\x1F\x8B\x08", "\3757zX", "\x28\xB5\x2F\xFD", /* archives */
    "\x0B\x77", "\x7F\xFE\x80\x01", "????\xF8\x72\x6F", "MP+", "FLV\1", /* AC-3, DTS, TrueHD... */
};
/* clang-format on */

static bool has_signature(struct view start)
{
    for (size_t i = 0; i < sizeof other_signatures / sizeof *other_signatures; i++)
        if (view_matches(start, other_signatures[i]))
            return true;
    for (size_t i = 0; i < start.size && i < SIGNATURE_SIZE; i++)
        if (start.data[i] > '~' || (start.data[i] < ' ' && !isspace(start.data[i])))
            return false;
    return true;
}

/*
 * Ignores case, and the null bytes of UTF-16. `word` must be in lower case, and must not repeat
 * its first letter.
 */
static bool has_word(struct view text, const char *word)
{
    size_t matched = 0;
    for (size_t i = 0; i < text.size && word[matched]; i++) {
        char letter = (char)(text.data[i] | 0x20);
        if (text.data[i] != 0)
            matched = letter == word[matched] ? matched + 1 : letter == word[0];
    }
    return word[matched] == '\0';
}

cuflac_status cf_check_not_sheet(struct input *input)
{
    struct view start;
    TRY(cf_source_view_some(&input->source, input->source.position, MAX_SHEET_START, &start));
    if (!has_signature(start) || !has_word(start, "track") || !has_word(start, "index"))
        return CUFLAC_OK;
    return REFUSE_BECAUSE(input, CUFLAC_CAUSE_OTHER_FORMAT,
                          "the input is a cue sheet, and not audio");
}

cuflac_status cf_refuse_unknown(struct input *input)
{
    struct view start = cf_peek_start(&input->source);
    bool follows_tag = input->source.position > 0; /* raw PCM has no ID3 tag */
    return REFUSE_BECAUSE(input,
                          follows_tag || has_signature(start) ? CUFLAC_CAUSE_OTHER_FORMAT
                                                              : CUFLAC_CAUSE_UNKNOWN_FORMAT,
                          "not audio in a known format%s",
                          input->source.seekable ? ""
                                                 : ", or in one that cannot be read from a pipe");
}
