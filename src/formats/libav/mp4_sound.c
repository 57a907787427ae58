/* The description of an MP4 or QuickTime file's audio: what libavformat misreads or passes over. */
#include "formats/libav/file.h"

/* The body of a box within the description, behind its version. Empty if there is no such box. */
static struct view find_box(struct view description, const char *type)
{
    const uint8_t *found = view_find(description, type, 4);
    return view_after(description, found ? (size_t)(found - description.data) + 8 : SIZE_MAX);
}

void cf_mp4_read_description(struct libav_file *file, struct view description)
{
    struct view apple = find_box(description, "chan"), iso = find_box(description, "chnl");
    struct view pcm = find_box(description, "pcmC");
    if (find_box(description, "alac").size > 0) /* which has its own order, known to the decoder */
        return;
    if (pcm.size >= 2)
        file->stored_depth = pcm.data[1];

    /* The count of channels is in the first entry's fixed fields. */
    uint32_t channels = description.size > 33 ? description.data[33] : 0;
    bool is_known = apple.size > 0 ? cf_speakers_parse(apple, &file->speakers)
                    : iso.size > 0 ? cf_speakers_parse_iso(iso, channels, &file->speakers)
                                   : true;
    if (!is_known)
        cf_tags_note_broken(file->tags, "the channel layout");

    /* FFmpeg has put its own order under such layouts before 7.0, and in MP4 before 7.1. */
    file->truthful_ffmpeg = apple.size > 0 ? LIBAVFORMAT(61, 1) : LIBAVFORMAT(61, 7);
}
