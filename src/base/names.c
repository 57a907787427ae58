/* The table of extensions, and the names of discs' folders. */
#include "base/names.h"

#include <stdio.h>
#include <string.h>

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

enum name_kind cf_name_kind(const char *name)
{
    /* macOS leaves a "._" file beside each real one on a foreign disk. */
    const char *dot = strrchr(name, '.');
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

bool cf_name_is_our_own(const char *name)
{
    return strcmp(name, MIRROR_RECORD_NAME) == 0 ||
           strncmp(name, ".cuflac-", strlen(".cuflac-")) == 0;
}

/* A number of over two digits is more likely from a catalogue. */
bool cf_name_is_disc(const char *name)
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
