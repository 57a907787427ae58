/* The usual Vorbis names for the free names that taggers use in other formats. */
#include "formats/tags/names.h"

#include "base/text.h"

/* clang-format off */
const struct tag_name cf_musicbrainz_names[] = {
    {"Acoustid Fingerprint", "ACOUSTID_FINGERPRINT"}, {"Acoustid Id", "ACOUSTID_ID"},
    {"MusicBrainz Album Artist Id", "MUSICBRAINZ_ALBUMARTISTID"},
    {"MusicBrainz Album Id", "MUSICBRAINZ_ALBUMID"},
    {"MusicBrainz Album Release Country", "RELEASECOUNTRY"},
    {"MusicBrainz Album Status", "RELEASESTATUS"}, {"MusicBrainz Album Type", "RELEASETYPE"},
    {"MusicBrainz Artist Id", "MUSICBRAINZ_ARTISTID"},
    {"MusicBrainz Disc Id", "MUSICBRAINZ_DISCID"},
    {"MusicBrainz Release Group Id", "MUSICBRAINZ_RELEASEGROUPID"},
    {"MusicBrainz Release Track Id", "MUSICBRAINZ_RELEASETRACKID"},
    {"MusicBrainz Track Id", "MUSICBRAINZ_TRACKID"},
    {"MusicBrainz Work Id", "MUSICBRAINZ_WORKID"}, {0},
};

static const struct tag_name common_names[] = {
    {"Album Artist", "ALBUMARTIST"}, {"album_artist", "ALBUMARTIST"}, {"Disc", "DISCNUMBER"},
    {"encoded_by", "ENCODEDBY"}, {"MixArtist", "REMIXER"}, {"Track", "TRACKNUMBER"},
    {"Year", "DATE"}, {0},
};
/* clang-format on */

cuflac_status cf_tags_add_named(struct tags *tags, const char *own, struct view text,
                                const char *charset)
{
    const char *name = cf_tags_rename(cf_musicbrainz_names, cf_tags_rename(common_names, own));
    bool is_wide = charset && strncmp(charset, "UTF-16", 6) == 0;
    for (size_t count = 0; text.size > 0; count++) {
        if (count > MAX_FIELDS) {
            cf_tags_note_broken(tags, "the text of the tags");
            break;
        }
        struct view bytes = is_wide ? text : view_to_null(text);
        text = view_after(text, bytes.size + 1);
        if (bytes.size > 0)
            TRY(cf_tags_add_coded(tags, RANK_NATIVE, name, bytes, charset));
    }
    return CUFLAC_OK;
}

uint32_t cf_picture_type_named(const char *name)
{
    /* The first word that the name holds decides. The numbers are ID3's. */
    static const struct {
        const char *word;
        uint32_t type;
    } words[] = {
        {"FRONT", FRONT_COVER}, {"BACK", 4},   {"LEAFLET", 5},         {"MEDIA", 6},
        {"LEAD ARTIST", 7},     {"ARTIST", 8}, {"CONDUCTOR", 9},       {"BAND)", 10},
        {"COMPOSER", 11},       {"ART (", 0},  {"COVER", FRONT_COVER}, {"FOLDER", FRONT_COVER}};
    char upper[64] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof upper; i++)
        upper[i] = upper_case(name[i]);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strstr(upper, words[i].word))
            return words[i].type;
    return 0;
}
