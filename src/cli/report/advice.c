/* What the user can do about a failure or a warning, in terms of the program's options. */
#include "cli/report/console.h"

static const char *const advice[] = {
    [CUFLAC_CAUSE_NO_THREAD] = "; -j 1 needs none",
    [CUFLAC_CAUSE_OUTSIDE_SUBSET] = "; allow that with --lax",
    [CUFLAC_CAUSE_TOO_MANY_FRAMES] = "; use --fixed-blocks, or larger blocks",
    [CUFLAC_CAUSE_LONG_FOR_FFMPEG] = "; --fixed-blocks avoids that",
    [CUFLAC_CAUSE_UNKNOWN_FORMAT] = "; for PCM with no header, use --force-raw-format",
    [CUFLAC_CAUSE_SAMPLE_RATE] =
        "; correct the header, or extract the samples as raw PCM and give them another rate",
    [CUFLAC_CAUSE_SAMPLE_TOO_LARGE] = "; if that is their depth, give it as --bps",
    [CUFLAC_CAUSE_WRONG_LENGTH] = "; --ignore-chunk-sizes encodes what is there",
    [CUFLAC_CAUSE_DAMAGED_FLAC] = "; --decode-through-errors salvages what is left",
    [CUFLAC_CAUSE_CONTAINER_FULL] =
        "; write RF64 with --force-rf64-format, or Wave64 with --force-wave64-format",
    [CUFLAC_CAUSE_OUTPUT_IS_INPUT] = "; use --recompress, or name another output",
    [CUFLAC_CAUSE_CHUNKS_LOST] = "; --keep-foreign-metadata saves them",
    [CUFLAC_CAUSE_EXTRA_DATA] = "; --discard-metadata gives that up",
    [CUFLAC_CAUSE_NOT_RAW] = "; leave them out",
    [CUFLAC_CAUSE_CHAINED_STREAM] = "; --decode-chained-stream reads them as one",
    [CUFLAC_CAUSE_CHARSET] = "; --charset names the encoding",
    [CUFLAC_CAUSE_FLOAT] = "; --exact-float takes them if each is a whole number at 24 bits",
    [CUFLAC_CAUSE_CHANNEL_ORDER] =
        "; use --channel-map=none if FFmpeg wrote it, and --channel-map=stated if not",
};

const char *advice_for(cuflac_cause cause)
{
    return (size_t)cause < sizeof advice / sizeof *advice && advice[cause] ? advice[cause] : "";
}
