/*
 * People correct an image's tags, and seldom its sheet. So a track takes each name from the first
 * of these that has it: its CUE_TRACKnn_ tags in the image, its own fields in the sheet, the
 * image's other tags, and the sheet's fields for the album.
 */
#include "batch/plan/track_tags.h"

#include "base/digits.h"
#include "base/text.h"
#include "flac/metadata/metadata.h"

#include <stdio.h>

/* These describe the image as one recording, and the tracks have their own or need none. */
static const char *const of_image[] = {"ACCURATERIPCRC",
                                       "ACOUSTID_*",
                                       "CUESHEET",
                                       "ISRC",
                                       "ITUNNORM",
                                       "ITUNSMPB",
                                       "MUSICIP_*",
                                       "MUSICBRAINZ_TRACKID",
                                       "MUSICBRAINZ_RELEASETRACKID",
                                       "R128_TRACK_GAIN",
                                       "REPLAYGAIN_TRACK_*",
                                       "TITLE",
                                       "TITLESORT",
                                       "TOTALTRACKS",
                                       "TRACKNUMBER",
                                       "TRACKTOTAL"};

/* So do these, but they are lost with it. */
static const char *const lost_with_image[] = {"CHAPTER*", "LOG",           "LOGFILE",
                                              "LYRICS*",  "SYNCEDLYRICS*", "UNSYNCEDLYRICS"};

#define ANY_TRACK UINT64_MAX

/* Adds the tags that foobar2000 keeps for one track of an image, without their prefix. */
static cuflac_status add_numbered(struct blocks *to, const struct blocks *image, uint64_t wanted,
                                  struct error *error)
{
    static const char prefix[] = "CUE_TRACK";
    for (uint32_t i = 0; i < cf_blocks_tag_count(image); i++) {
        const char *tag = cf_blocks_tag_at(image, i);
        uint64_t number;
        if (!cf_tag_has_name(tag, "CUE_TRACK*"))
            continue;
        const char *rest = tag + strlen(prefix);
        bool is_numbered = read_integer(&rest, UINT32_MAX, &number) && *rest++ == '_';
        if (wanted == ANY_TRACK || (is_numbered && number == wanted))
            TRY(cf_blocks_add_comment(to, view_of_string(is_numbered ? rest : tag), error));
    }
    return CUFLAC_OK;
}

/* Adds the values of one of the image's tags under another name, unless that has its own. */
static cuflac_status fill_in(struct blocks *to, const char *name, const struct blocks *image,
                             const char *from, struct error *error)
{
    bool is_missing = !cf_blocks_tag(to, name);
    for (uint32_t i = 0; is_missing && i < cf_blocks_tag_count(image); i++) {
        const char *tag = cf_blocks_tag_at(image, i);
        if (cf_tag_has_name(tag, from) && cf_text_is_utf8(tag, strlen(tag)))
            TRY(cf_blocks_add_tag(to, name, tag + strlen(from) + 1, error));
    }
    return CUFLAC_OK;
}

/* Copies the image's metadata as far as it is the album's, and any that is lost with the image. */
static cuflac_status copy_album(struct blocks *to, const struct blocks *image, struct error *error)
{
    TRY(cf_blocks_merge(to, image, error));
    cf_blocks_remove(to, FLAC__METADATA_TYPE_CUESHEET);
    cf_blocks_remove_tag(to, "CUE_TRACK*");
    for (size_t i = 0; i < sizeof of_image / sizeof *of_image; i++)
        cf_blocks_remove_tag(to, of_image[i]);
    TRY(fill_in(to, "REPLAYGAIN_ALBUM_GAIN", image, "REPLAYGAIN_TRACK_GAIN", error));
    TRY(fill_in(to, "REPLAYGAIN_ALBUM_PEAK", image, "REPLAYGAIN_TRACK_PEAK", error));
    return fill_in(to, "ALBUMARTIST", image, "ARTIST", error);
}

static void drop_lost(const struct track *track, const struct warner *warner, struct blocks *album)
{
    char names[128] = "", name[32];
    for (size_t i = 0; i < sizeof lost_with_image / sizeof *lost_with_image; i++) {
        const char *pattern = lost_with_image[i];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(pattern, "*"), pattern);
        if (cf_blocks_remove_tag(album, pattern))
            cf_text_list(names, sizeof names, name);
    }
    if (*names && is_start(&track->range.skip))
        cf_warn(warner, "these tags are of the whole image, so no track gets them: %s", names);
}

/* `own` and `album` are scratch lists. */
static cuflac_status gather(const struct track *track, const struct blocks *image,
                            const struct warner *warner, struct blocks *own, struct blocks *album,
                            struct blocks *to, struct error *error)
{
    TRY(add_numbered(to, image, track->number, error));
    for (uint32_t i = 0; i < track->own_tags; i++)
        TRY(cf_blocks_add_comment(own, track->blocks.comments[i], error));
    TRY(cf_blocks_merge(to, own, error));
    TRY(copy_album(album, image, error));
    drop_lost(track, warner, album);
    TRY(cf_blocks_merge(to, album, error));
    TRY(cf_blocks_merge(to, &track->blocks, error));
    return fill_in(to, "ALBUM", image, "TITLE", error);
}

cuflac_status cf_track_metadata(const struct track *track, const struct blocks *image,
                                const struct warner *warner, struct blocks *to, struct error *error)
{
    /* A file that is a track already has better tags than its ripper's sheet, or none. */
    if (track->is_whole_file) {
        TRY(cf_blocks_merge(to, image, error));
        return cf_blocks_tag(image, "TITLE")
                   ? fill_in(to, "PRE_EMPHASIS", &track->blocks, "PRE_EMPHASIS", error)
                   : cf_blocks_merge(to, &track->blocks, error);
    }
    struct blocks own = {0}, album = {0};
    cuflac_status status = gather(track, image, warner, &own, &album, to, error);
    cf_blocks_clear(&own);
    cf_blocks_clear(&album);
    return status;
}

cuflac_status cf_image_metadata_to_keep(const struct track *track, const struct blocks *image,
                                        struct blocks *kept, struct error *error)
{
    if (track->is_whole_file)
        return cf_blocks_merge(kept, image, error);
    TRY(copy_album(kept, image, error));

    /* Every track may have an artist of its own, and then the image's is still the album's. */
    const char *artist = cf_blocks_tag(kept, "ARTIST"),
               *of_album = cf_blocks_tag(kept, "ALBUMARTIST");
    if (artist && of_album && strcmp(artist, of_album) == 0)
        cf_blocks_remove_tag(kept, "ARTIST");

    /* A sheet within the image has gaps and remarks that no track keeps. */
    TRY(fill_in(kept, "CUESHEET", image, "CUESHEET", error));
    return add_numbered(kept, image, ANY_TRACK, error);
}
