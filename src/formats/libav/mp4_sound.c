/* The description of an MP4 or QuickTime file's audio: what libavformat misreads or passes over. */
#include "formats/libav/file.h"

#include "base/bytes.h"

/* The body of a box within the description, behind its version. Empty if there is no such box. */
static struct view find_box(struct view description, const char *type)
{
    const uint8_t *found = view_find(view_after(description, 4), type, 4);
    if (!found)
        return (struct view){description.data, 0};
    struct view box = view_after(description, (size_t)(found - description.data) - 4);
    box.size = (size_t)min_u64(box.size, load_be32(box.data));
    return view_after(box, 12);
}

void cf_mp4_read_description(struct libav_file *file, struct view description)
{
    struct view apple = find_box(description, "chan"), iso = find_box(description, "chnl");
    struct view pcm = find_box(description, "pcmC"), rate = find_box(description, "srat");
    if (find_box(description, "alac").size > 0) /* which has its own order, known to the decoder */
        return;
    if (pcm.size >= 2)
        file->stored_bits = pcm.data[1];
    if (rate.size >= 4)
        file->rate = load_be32(rate.data);

    /* QuickTime's general entry for PCM may store its samples wider than their depth needs. */
    if (view_matches(description, "????????????lpcm?????????\2") && description.size >= 76)
        file->stored_bits =
            8 * load_be32(description.data + 72) / max_u32(load_be32(description.data + 56), 1);

    bool is_known = apple.size > 0 ? cf_speakers_parse(apple, &file->speakers)
                    : iso.size > 0 ? cf_speakers_parse_iso(iso, &file->speakers)
                                   : true;
    if (!is_known)
        cf_tags_note_broken(file->tags, "the channel layout");

    /* FFmpeg has put its own order under such layouts before 7.0, and in MP4 before 7.1. */
    file->truthful_ffmpeg = apple.size > 0 ? LIBAVFORMAT(61, 1) : LIBAVFORMAT(61, 7);
}
