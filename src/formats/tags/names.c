/* The one table of tag names. It follows MusicBrainz Picard's wherever that has the field. */
#include "formats/tags/names.h"

#include "base/text.h"
#include "flac/metadata/blocks.h"

#include <stdio.h>

/*
 * Each Vorbis comment, with the other names that stand for it. Letter case, spaces, '_', '-' and
 * '/' do not count, so "Album Artist" needs no entry. A name with a prefix holds only there:
 *
 *   id3    frames of ID3v2             role   the roles in ID3v2's lists of people
 *   mp4    items, without their '©'    riff   RIFF's INFO list, and the text chunks of IFF
 *   asf    attributes, without "WM/"   caf    the keys of CAF's info chunk
 *   mkv    Matroska's tags             album  those at the level of an album
 */
/* clang-format off */
static const struct {
    const char *name, *others;
} names[] = {
    /* These only describe the old encoding, and are dropped. */
    {"", "id3:TLEN id3:TLE id3:TSIZ id3:TSI caf:ApproximateDurationInSeconds mkv:BPS "
         "mkv:Duration mkv:NumberOfBytes mkv:NumberOfFrames mkv:StatisticsTags "
         "mkv:StatisticsWritingApp mkv:StatisticsWritingDateUTC asf:ASFLeakyBucketPairs "
         "asf:DeviceConformanceTemplate asf:IsVBR asf:WMFSDKNeeded asf:WMFSDKVersion "
         "asf:WMADRCAverageReference asf:WMADRCAverageTarget asf:WMADRCPeakReference "
         "asf:WMADRCPeakTarget"},
    {"ALBUM", "id3:TALB id3:TAL mp4:alb mp4:albm riff:IPRD asf:AlbumTitle album:Title"},
    {"ALBUMARTIST", "id3:TPE2 id3:TP2 mp4:aART album:Artist"},
    {"ALBUMARTISTSORT", "id3:TSO2 id3:TS2 mp4:soaa AlbumArtistSortOrder SortAlbumArtist"},
    {"ALBUMSORT", "id3:TSOA id3:TSA mp4:soal AlbumSortOrder SortAlbum"},
    {"ARRANGER", "role:Arranger"},
    {"ARTIST", "id3:TPE1 id3:TP1 mp4:ART mp4:perf riff:IART riff:AUTH asf:Author"},
    {"ARTISTSORT", "id3:TSOP id3:TSP mp4:soar ArtistSortOrder SortArtist"},
    {"AUTHOR", "mp4:aut mp4:auth"},
    {"BPM", "id3:TBPM id3:TBP mp4:tmpo riff:IBPM caf:Tempo BeatsPerMinute"},
    {"CATALOGNUMBER", "CatalogNo"},
    {"COMMENT", "mp4:cmt mp4:dscp riff:ICMT riff:ANNO asf:Description caf:Comments"},
    {"COMPILATION", "id3:TCMP id3:TCP mp4:cpil IsCompilation"},
    {"COMPOSER", "id3:TCOM id3:TCM mp4:wrt mp4:com riff:IMUS"},
    {"COMPOSERSORT", "id3:TSOC id3:TSC mp4:soco ComposerSortOrder SortComposer"},
    {"CONDUCTOR", "id3:TPE3 id3:TP3"},
    {"COPYRIGHT", "id3:TCOP id3:TCR mp4:cprt mp4:cpy riff:ICOP riff:(c)"},
    {"DATE", "id3:TDRC mp4:day mp4:CreationDate riff:ICRD caf:RecordedDate mkv:DateRecorded "
             "mkv:DateReleased Year"},
    {"DESCRIPTION", "mp4:desc mp4:des"},
    {"DIRECTOR", "mp4:dir"},
    {"DISCNUMBER", "id3:TPOS id3:TPA mp4:disk asf:PartOfSet album:PartNumber Disc"},
    {"DISCSUBTITLE", "id3:TSST SetSubTitle"},
    {"DISCTOTAL", "TotalDiscs"},
    {"DJMIXER", "role:DJmix"},
    {"ENCODEDBY", "id3:TENC id3:TEN mp4:too mp4:enc riff:IENC riff:ITCH"},
    {"ENCODER", "mp4:swr riff:ISFT caf:EncodingApplication caf:Software"},
    {"ENCODERSETTINGS", "id3:TSSE id3:TSS EncodingSettings"},
    {"ENGINEER", "riff:IENG role:Engineer"},
    {"GAPLESS", "mp4:pgap"},
    {"GENRE", "id3:TCON id3:TCO mp4:gen mp4:gnre riff:IGNR"},
    {"GROUPING", "id3:TIT1 id3:TT1 id3:GRP1 id3:GP1 mp4:grp ContentGroupDescription"},
    {"ISRC", "id3:TSRC id3:TRC"},
    {"ITUNESADVISORY", "mp4:rtng"},
    {"KEY", "id3:TKEY id3:TKE caf:KeySignature InitialKey"},
    {"KEYWORDS", "mp4:keyw riff:IKEY"},
    {"LABEL", "id3:TPUB id3:TPB asf:Publisher"},
    {"LANGUAGE", "id3:TLAN id3:TLA riff:ILNG"},
    {"LICENSE", "id3:WCOP id3:WCP"},
    {"LOCATION", "mp4:xyz riff:IARL"},
    {"LYRICIST", "id3:TEXT id3:TXT asf:Writer"},
    {"LYRICS", "mp4:lyr"},
    {"MEDIA", "id3:TMED id3:TMT riff:IMED mkv:OriginalMediaType"},
    {"MIXER", "role:Mix mkv:MixedBy"},
    {"MOOD", "id3:TMOO"},
    {"MOVEMENT", "id3:MVIN id3:MVI mp4:mvi"},
    {"MOVEMENTNAME", "id3:MVNM id3:MVN mp4:mvn"},
    {"MOVEMENTTOTAL", "mp4:mvc"},
    {"MUSICIP_FINGERPRINT", "MusicMagicFingerprint"},
    {"ORIGINALALBUM", "id3:TOAL id3:TOT OriginalAlbumTitle"},
    {"ORIGINALARTIST", "id3:TOPE id3:TOA"},
    {"ORIGINALDATE", "id3:TDOR id3:TORY id3:TOR OriginalReleaseTime"},
    {"ORIGINALFILENAME", "id3:TOFN id3:TOF"},
    {"ORIGINALYEAR", "OriginalReleaseYear"},
    {"PODCAST", "mp4:pcst"},
    {"PODCASTURL", "mp4:purl"},
    {"PRODUCER", "riff:IPRO role:Producer"},
    {"RATING", "mp4:rate riff:IRTD"},
    {"RELEASECOUNTRY", "riff:ICNT MusicBrainzAlbumReleaseCountry"},
    {"RELEASEDATE", "id3:TDRL"},
    {"RELEASESTATUS", "MusicBrainzAlbumStatus"},
    {"RELEASETYPE", "MusicBrainzAlbumType"},
    {"REMIXER", "id3:TPE4 id3:TP4 asf:ModifiedBy mkv:RemixedBy MixArtist"},
    {"REPLAYGAIN_ALBUM_GAIN", "album:ReplayGainGain"},
    {"REPLAYGAIN_ALBUM_PEAK", "album:ReplayGainPeak"},
    {"REPLAYGAIN_TRACK_GAIN", "mkv:ReplayGainGain"},
    {"REPLAYGAIN_TRACK_PEAK", "mkv:ReplayGainPeak"},
    {"SHOW", "mp4:tvsh"},
    {"SHOWMOVEMENT", "mp4:shwm"},
    {"SHOWSORT", "mp4:sosn"},
    {"SOURCE", "riff:ISRC"},
    {"SUBJECT", "riff:ISBJ"},
    {"SUBTITLE", "id3:TIT3 id3:TT3"},
    {"TITLE", "id3:TIT2 id3:TT2 mp4:nam mp4:titl riff:INAM riff:NAME"},
    {"TITLESORT", "id3:TSOT id3:TST mp4:sonm TitleSortOrder SortName"},
    {"TRACKNUMBER", "id3:TRCK id3:TRK mp4:trkn riff:ITRK riff:IPRT mkv:PartNumber Track"},
    {"TRACKTOTAL", "riff:IFRM mkv:TotalParts TotalTracks"},
    {"WEBSITE", "id3:WOAR id3:WAR asf:AuthorURL Weblink"},
    {"WORK", "mp4:wrk"},
    {"WRITER", "riff:IWRI"},

    /* Other formats only spell these differently. */
    {"ACOUSTID_FINGERPRINT", ""}, {"ACOUSTID_ID", ""}, {"BARCODE", ""},
    {"MUSICBRAINZ_ALBUMARTISTID", ""}, {"MUSICBRAINZ_ALBUMID", ""}, {"MUSICBRAINZ_ARTISTID", ""},
    {"MUSICBRAINZ_DISCID", ""}, {"MUSICBRAINZ_ORIGINALALBUMID", ""},
    {"MUSICBRAINZ_ORIGINALARTISTID", ""}, {"MUSICBRAINZ_RELEASEGROUPID", ""},
    {"MUSICBRAINZ_RELEASETRACKID", ""}, {"MUSICBRAINZ_TRACKID", ""}, {"MUSICBRAINZ_TRMID", ""},
    {"MUSICBRAINZ_WORKID", ""}, {"MUSICIP_PUID", ""},
};
/* clang-format on */

static const char *skip_separators(const char *name)
{
    while (*name == ' ' || *name == '_' || *name == '-' || *name == '/')
        name++;
    return name;
}

/* Whether a word of the table, which ends at a space or a null, is this name. */
static bool matches(const char *word, const char *name)
{
    for (;; word++, name++) {
        word += *word == '_';
        name = skip_separators(name);
        if (!*name || upper_case(*word) != upper_case(*name))
            return !*name && (!*word || *word == ' ');
    }
}

const char *cf_tag_name_in_scheme(const char *scheme, const char *own)
{
    size_t length = scheme ? strlen(scheme) : 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (!scheme && i > 0 && matches(names[i].name, own))
            return names[i].name;
        for (const char *word = names[i].others; *word; word += *word == ' ') {
            size_t end = strcspn(word, ": ");
            bool has_prefix = word[end] == ':';
            if (scheme ? has_prefix && end == length && strncmp(word, scheme, length) == 0 &&
                             matches(word + end + 1, own)
                       : !has_prefix && matches(word, own))
                return names[i].name;
            word += strcspn(word, " ");
        }
    }
    return NULL;
}

const char *cf_tag_name(const char *scheme, const char *own)
{
    const char *name = cf_tag_name_in_scheme(scheme, own);
    name = name ? name : cf_tag_name_in_scheme(NULL, own);
    return name ? name : own;
}

bool cf_tag_is_former(const char *former, const char *tag)
{
    static const char *const schemes[] = {"id3", "mp4", "riff", "asf", "mkv"};
    const char *old_value = strchr(former, '='), *value = strchr(tag, '=');
    if (!old_value || !value || strncmp(old_value, value, strlen(old_value)) != 0)
        return false;
    const char *added = value + strlen(old_value);
    if (*added) /* a comment has gained its description */
        return cf_tag_has_name(former, "COMMENT") && cf_tag_has_name(tag, "COMMENT") &&
               strncmp(added, " (", 2) == 0;

    /* Two names have changed their meaning. Any other old name is one that the table translates. */
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)(old_value - former), former);
    if (strcmp(name, "ENCODER") == 0 || strcmp(name, "ORIGINALDATE") == 0)
        return cf_tag_has_name(tag, *name == 'E' ? "ENCODE*" : "ORIGINALYEAR");
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++)
        if (cf_tag_has_name(tag, cf_tag_name(schemes[i], name)))
            return true;
    return false;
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
