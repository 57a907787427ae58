/* The table of extensions, and the names of discs' folders. */
#include "os/names.h"

#include "os/path.h"

#include <stdio.h>

static const char *const extensions[] = {
    [NAME_RAW] = " raw pcm ",
    [NAME_DISC_IMAGE] = " bin img ",
    [NAME_CUE_SHEET] = " cue ",
    [NAME_PLAYLIST] = " m3u m3u8 ",
    [NAME_PICTURE] = " jpg jpeg png gif ",
    [NAME_LOSSY] = " mp3 mp2 aac opus mpc ",
    [NAME_PCM] = " wav wave bwf rf64 bw64 w64 aif aiff aifc caf au snd ",
    [NAME_FLAC] = " flac oga ",
    [NAME_LOSSLESS] = " wv ape tta tak shn dsf dff ",
    [NAME_UNSURE] = " m4a m4b mp4 mka wma ogg voc sph nist 8svx svx avr paf sds ircam pvf ",
};

static void to_lower_case(char *text)
{
    for (; *text; text++)
        if (*text >= 'A' && *text <= 'Z')
            *text += 'a' - 'A';
}

enum name_kind cf_name_kind(const char *path)
{
    /* macOS leaves a "._" file beside each real one on a foreign disk. */
    const char *name = path_name(path), *dot = strrchr(name, '.');
    char word[8];
    if (!dot || strncmp(name, "._", 2) == 0 || strchr(dot, ' ') ||
        snprintf(word, sizeof word, " %s ", dot + 1) >= (int)sizeof word)
        return NAME_OTHER;
    to_lower_case(word);
    for (enum name_kind kind = NAME_RAW; kind <= NAME_UNSURE; kind++)
        if (strstr(extensions[kind], word))
            return kind;
    return NAME_OTHER;
}

bool cf_name_is_our_own(const char *path)
{
    const char *name = path_name(path);
    return strcmp(name, MIRROR_RECORD_NAME) == 0 ||
           strncmp(name, ".cuflac-", strlen(".cuflac-")) == 0;
}

/* "CD1", "Disc 2" or "disk_03 - Live". A longer number is rather from a catalogue. */
static bool is_disc(const char *name)
{
    char start[16];
    snprintf(start, sizeof start, "%.15s", name);
    to_lower_case(start);
    bool is_cd = strncmp(start, "cd", 2) == 0;
    if (!is_cd && strncmp(start, "disc", 4) != 0 && strncmp(start, "disk", 4) != 0)
        return false;
    const char *number = start + (is_cd ? 2 : 4);
    size_t digits = strspn(number + strspn(number, " _.-"), "0123456789");
    return digits == 1 || digits == 2;
}

size_t cf_album_folder_length(const char *path)
{
    const char *end = path_name(path), *name = end - (end > path);
    while (name > path && !is_separator(name[-1]))
        name--;
    return (size_t)((is_disc(name) ? name : end) - path);
}

bool cf_name_is_reserved(const char *name)
{
    char stem[16];
    int length = (int)strcspn(name, ".");
    while (length > 0 && name[length - 1] == ' ')
        length--;
    snprintf(stem, sizeof stem, " %.*s ", length, name);
    to_lower_case(stem);
    if (length == 4 && stem[4] >= '0' && stem[4] <= '9')
        stem[4] = '0';
    return strstr(" con | prn | aux | nul | com0 | lpt0 | conin$ | conout$ ", stem) != NULL;
}
