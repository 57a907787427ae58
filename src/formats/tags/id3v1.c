/* ID3v1: the 128 bytes at the end of a file, and the numbered genres that ID3v2 inherited. */
#include "formats/tags/id3.h"

enum {
    YEAR_OFFSET = 93,
    YEAR_SIZE = 4,
    TRACK_OFFSET = 126, /* in version 1.1, after a null that ends the comment */
    GENRE_OFFSET = 127
};

/* clang-format off */
static const char *const genres[] = {
    "Blues", "Classic Rock", "Country", "Dance", "Disco", "Funk", "Grunge", "Hip-Hop", "Jazz",
    "Metal", "New Age", "Oldies", "Other", "Pop", "R&B", "Rap", "Reggae", "Rock", "Techno",
    "Industrial", "Alternative", "Ska", "Death Metal", "Pranks", "Soundtrack", "Euro-Techno",
    "Ambient", "Trip-Hop", "Vocal", "Jazz+Funk", "Fusion", "Trance", "Classical", "Instrumental",
    "Acid", "House", "Game", "Sound Clip", "Gospel", "Noise", "Alternative Rock", "Bass", "Soul",
    "Punk", "Space", "Meditative", "Instrumental Pop", "Instrumental Rock", "Ethnic", "Gothic",
    "Darkwave", "Techno-Industrial", "Electronic", "Pop-Folk", "Eurodance", "Dream",
    "Southern Rock", "Comedy", "Cult", "Gangsta", "Top 40", "Christian Rap", "Pop/Funk", "Jungle",
    "Native American", "Cabaret", "New Wave", "Psychedelic", "Rave", "Showtunes", "Trailer",
    "Lo-Fi", "Tribal", "Acid Punk", "Acid Jazz", "Polka", "Retro", "Musical", "Rock & Roll",
    "Hard Rock",
    /* From 80 on, Winamp's additions. */
    "Folk", "Folk-Rock", "National Folk", "Swing", "Fast Fusion", "Bebop", "Latin", "Revival",
    "Celtic", "Bluegrass", "Avantgarde", "Gothic Rock", "Progressive Rock", "Psychedelic Rock",
    "Symphonic Rock", "Slow Rock", "Big Band", "Chorus", "Easy Listening", "Acoustic", "Humour",
    "Speech", "Chanson", "Opera", "Chamber Music", "Sonata", "Symphony", "Booty Bass", "Primus",
    "Porn Groove", "Satire", "Slow Jam", "Club", "Tango", "Samba", "Folklore", "Ballad",
    "Power Ballad", "Rhythmic Soul", "Freestyle", "Duet", "Punk Rock", "Drum Solo", "A Cappella",
    "Euro-House", "Dance Hall", "Goa", "Drum & Bass", "Club-House", "Hardcore", "Terror", "Indie",
    "BritPop", "Afro-Punk", "Polsk Punk", "Beat", "Christian Gangsta Rap", "Heavy Metal",
    "Black Metal", "Crossover", "Contemporary Christian", "Christian Rock", "Merengue", "Salsa",
    "Thrash Metal", "Anime", "JPop", "Synthpop", "Abstract", "Art Rock", "Baroque", "Bhangra",
    "Big Beat", "Breakbeat", "Chillout", "Downtempo", "Dub", "EBM", "Eclectic", "Electro",
    "Electroclash", "Emo", "Experimental", "Garage", "Global", "IDM", "Illbient", "Industro-Goth",
    "Jam Band", "Krautrock", "Leftfield", "Lounge", "Math Rock", "New Romantic", "Nu-Breakz",
    "Post-Punk", "Post-Rock", "Psytrance", "Shoegaze", "Space Rock", "Trop Rock", "World Music",
    "Neoclassical", "Audiobook", "Audio Theatre", "Neue Deutsche Welle", "Podcast", "Indie Rock",
    "G-Funk", "Dubstep", "Garage Rock", "Psybient",
};
/* clang-format on */

const char *cf_id3_genre(unsigned long number)
{
    return number < sizeof genres / sizeof *genres ? genres[number] : NULL;
}

bool cf_id3v1_is_text(struct view tag)
{
    for (size_t i = 0; i < TRACK_OFFSET; i++) {
        uint8_t byte = tag.data[i];
        bool in_year = i >= YEAR_OFFSET && i < YEAR_OFFSET + YEAR_SIZE;
        if (byte != 0 && (byte < ' ' || (in_year && byte > '9')))
            return false;
    }
    return true;
}

void cf_id3v1_read(struct tags *tags, struct view tag)
{
    static const struct {
        const char *name;
        uint8_t offset, size;
    } fields[] = {{"TITLE", 3, 30},
                  {"ARTIST", 33, 30},
                  {"ALBUM", 63, 30},
                  {"DATE", YEAR_OFFSET, YEAR_SIZE},
                  {"COMMENT", 97, 30}};

    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        struct view text = view_to_null((struct view){tag.data + fields[i].offset, fields[i].size});
        while (text.size > 0 && text.data[text.size - 1] == ' ')
            text.size--;
        cf_tags_add_text(tags, TAGS_ID3V1, fields[i].name, text);
    }
    if (tag.data[TRACK_OFFSET - 1] == 0 && tag.data[TRACK_OFFSET] != 0)
        cf_tags_print(tags, TAGS_ID3V1, "TRACKNUMBER", "%u", tag.data[TRACK_OFFSET]);
    /* Genre 0 is Blues, but far more often it is a byte that nobody set. */
    const char *genre = cf_id3_genre(tag.data[GENRE_OFFSET]);
    if (genre && tag.data[GENRE_OFFSET] != 0)
        cf_tags_add(tags, TAGS_ID3V1, "GENRE", genre);
}
