/* The structure of MP4 and QuickTime, and what libavformat misreads or passes over of the audio. */
#include "formats/libav/file.h"

#include "formats/tags/loose.h"

#include <math.h>

enum {
    HEADER_SIZE = 8,
    MAX_DESCRIPTION_SIZE = 4096,
    NORMAL_SPEED = 1 << 16
};

/* ---- The description of the audio ---- */

/*
 * The body of a box within the description, behind its version, or nothing. It is searched for,
 * since its place depends on the codec and on the description's version.
 */
static struct view search_box(struct view description, const char *type)
{
    const uint8_t *found = view_find(view_after(description, 4), type, 4);
    if (!found)
        return view_first(description, 0);
    struct view box = view_after(description, (size_t)(found - description.data) - 4);
    return view_after(view_first(box, load_be32(box.data)), 12);
}

static void read_description(struct libav_file *file, struct view description)
{
    struct view apple = search_box(description, "chan"), iso = search_box(description, "chnl");
    struct view pcm = search_box(description, "pcmC"), rate = search_box(description, "srat");
    if (search_box(description, "alac").size > 0) /* its order is fixed, and the decoder knows it */
        return;
    if (search_box(description, "dfLa").size > BLOCK_HEADER_SIZE + STREAMINFO_LENGTH)
        cf_tags_note_lost(file->tags, "the metadata blocks of its FLAC stream");
    if (pcm.size >= 2)
        file->stored_bits = pcm.data[1];
    if (rate.size >= 4)
        file->rate = load_be32(rate.data);

    /* QuickTime's general entry for PCM may store its samples wider than their depth needs. */
    if (view_matches(description, "????????????lpcm?????????\2") && description.size >= 76)
        file->stored_bits =
            8 * load_be32(description.data + 72) / max_u32(load_be32(description.data + 56), 1);

    if (apple.size > 0 ? !cf_speakers_parse(apple, &file->speakers)
                       : iso.size > 0 && !cf_speakers_parse_iso(iso, &file->speakers))
        cf_warn_of_unknown_layout(file->input);

    /* FFmpeg has put its own order under such layouts before 7.0, and in MP4 before 7.1. */
    file->truthful_ffmpeg = apple.size > 0 ? LIBAVFORMAT(61, 1) : LIBAVFORMAT(61, 7);
}

/* ---- The edit list, which says what players play of the stored audio ---- */

static uint64_t samples_in(const struct libav_file *file, double seconds)
{
    return (uint64_t)fmin(round(fmax(seconds, 0) * file->input->info.format.rate), 0x1p60);
}

/*
 * Each edit has a duration, a start and a speed. False unless the edits play stretches of the audio
 * once, in order and at normal speed. A pause before the first is only a delay, and is added to
 * `delay` in samples.
 */
static bool read_edits(struct libav_file *file, struct view list, uint64_t *delay)
{
    size_t size = view_matches(list, "\1") ? 8 : 4;
    double first_time = fmax(file->stream.first_time, 0); /* fragments may start at any time */
    view_take(&list, 4);
    file->part_count = 0;
    for (uint64_t count = view_take_number(&list, 4, true), end = 0; count > 0 && list.size > 0;
         count--) {
        double duration = (double)view_take_number(&list, size, true);
        uint64_t length = file->movie_scale ? samples_in(file, duration / file->movie_scale) : 0;
        uint64_t ticks = view_take_number(&list, size, true);
        bool is_normal = view_take_number(&list, 4, true) == NORMAL_SPEED;
        bool is_pause = ticks >> (8 * size - 1) != 0;
        if (is_pause && file->part_count == 0) {
            *delay += length;
            continue;
        }
        uint64_t start = samples_in(file, (double)ticks * file->stream.tick - first_time);
        if (is_pause || !is_normal || start < end || file->part_count == MAX_PARTS)
            return false;
        /* The durations in a fragmented file may cover only its first fragment. */
        bool has_end = duration > 0 && file->movie_scale > 0 && !file->is_fragmented;
        end = has_end ? start + length : UINT64_MAX;
        file->parts[file->part_count++] = (struct part){start, end};
    }
    return true;
}

/*
 * Says whether the last part is sure to end before the stored audio, whose length ALAC may
 * overstate. If not, it moves that end so that no sample is lost to a duration that was rounded
 * down.
 */
static bool settle_end(struct libav_file *file, struct part *last, uint64_t stored)
{
    uint32_t rate = file->input->info.format.rate;
    if (last->end >= stored) {
        last->end = UINT64_MAX;
        return false;
    }
    uint64_t tick = file->movie_scale < rate ? rate / file->movie_scale + 1 : 0;
    if (stored - last->end > (is_codec(file, "alac") ? length_slack(file) : tick))
        return true;
    last->end += tick;
    return false;
}

void cf_mp4_note_hidden_audio(struct libav_file *file)
{
    if (!file->hides_audio)
        cf_tags_note_lost(file->tags, "the audio that its edit list hides");
    file->hides_audio = true;
}

void cf_mp4_apply_edits(struct libav_file *file)
{
    struct input_info *info = &file->input->info;
    uint64_t stored = info->expected_samples, played = 0, delay = 0;
    struct view list = cf_source_peek(file->source, file->edit_list, file->edit_list_size);
    if (!read_edits(file, list, &delay)) {
        cf_warn(&file->input->options.warner,
                "an edit list has players repeat, move or pause the audio; all of it is encoded "
                "once, in its stored order");
        cf_tags_note_quietly(file->tags, "the edit list");
        file->part_count = 0;
    }
    for (size_t i = 0; i < file->part_count; i++)
        played += min_u64(file->parts[i].end, stored) - min_u64(file->parts[i].start, stored);
    if (played == 0) {
        file->parts[0] = (struct part){0, UINT64_MAX};
        file->part_count = 1;
        return;
    }
    struct part *last = &file->parts[file->part_count - 1];
    if (settle_end(file, last, stored) || last->start > 0)
        cf_mp4_note_hidden_audio(file);
    if (last->start > 0 || last->end < info->samples)
        info->samples = 0;
    /* The length may come from an index of fragments, whose times include the delay. */
    info->expected_samples = played - (file->is_fragmented ? min_u64(delay, played) : 0);
}

/* ---- The boxes ---- */

/* `movie` is the body of the "moov" box, which starts at that offset. */
static cuflac_status read_movie(struct libav_file *file, uint64_t offset, struct view movie)
{
    file->is_fragmented = cf_mp4_find_box(movie, "mvex").size > 0;
    struct view header = cf_mp4_find_box(movie, "mvhd");
    if (header.size >= 24)
        file->movie_scale = load_be32(header.data + (header.data[0] == 1 ? 20 : 12));

    char type[5];
    for (struct view rest = movie, track; cf_mp4_take_box(&rest, type, &track);) {
        struct view media = cf_mp4_find_box(cf_mp4_find_box(track, "mdia"), "minf");
        if (strcmp(type, "trak") != 0 || cf_mp4_find_box(media, "smhd").size == 0)
            continue;
        struct view places = cf_mp4_find_box(cf_mp4_find_box(media, "dinf"), "dref");
        if (places.size >= 20 && (load_be32(places.data + 4) > 1 || !(places.data[19] & 1)))
            return REFUSE(file->input, "the file refers to another for its audio, and that is "
                                       "never opened; save it as one file first");
        struct view edits = cf_mp4_find_box(cf_mp4_find_box(track, "edts"), "elst");
        file->edit_list = offset + (uint64_t)(edits.data - movie.data);
        file->edit_list_size = edits.size;
        read_description(file, view_first(cf_mp4_find_box(cf_mp4_find_box(media, "stbl"), "stsd"),
                                          MAX_DESCRIPTION_SIZE));
    }
    cf_mp4_read_tags(file->tags, "", "moov", movie);
    return CUFLAC_OK;
}

static cuflac_status read_header(struct libav_file *file)
{
    uint64_t at = file->start;
    for (uint64_t size; file->end - at >= HEADER_SIZE; at += size) {
        uint8_t header[2 * HEADER_SIZE] = {0};
        char type[5] = "";
        uint64_t room = file->end - at;
        TRY(cf_libav_copy(file, at, header, (size_t)min_u64(room, sizeof header)));
        memcpy(type, header + 4, 4);
        size = load_be32(header);
        if (size == 0) /* which means to the end */
            TRY(cf_libav_check_one_file(file, at + HEADER_SIZE, HEADER_SIZE));
        uint64_t body = at + (size == 1 ? sizeof header : HEADER_SIZE);
        size = size == 1 ? load_be64(header + HEADER_SIZE) : size == 0 ? room : size;
        bool is_movie = strcmp(type, "moov") == 0;
        if (size > room && (is_movie || strcmp(type, "moof") == 0 || strcmp(type, "mdat") == 0))
            return TRUNCATED(file);
        if (size > room || at + size < body || (strcmp(type, "ftyp") == 0 && at > file->start))
            break;

        if (is_movie && size > MAX_BEFORE_AUDIO)
            return REFUSE(file->input, "the header is over the limit of %d MiB",
                          MAX_BEFORE_AUDIO >> 20);
        bool has_tags = strcmp(type, "meta") == 0 || strcmp(type, "udta") == 0;
        if (is_movie)
            TRY(read_movie(file, body, cf_source_peek(file->source, body, at + size - body)));
        else
            cf_mp4_read_tags(file->tags, "", type,
                             cf_libav_peek_tags(file, body, has_tags ? at + size : body));
    }
    return cf_libav_check_end(file, at);
}

const struct family cf_mp4_family = {
    "????ftyp", "MP4", "mov", ".m4a", .has_speakers = true, .read_header = read_header};
