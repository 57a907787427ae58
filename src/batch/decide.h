/*
 * Decides what happens to one output and to its input. This is the only place that knows what
 * mirroring, replacing, resuming, recompressing and deleting mean together. It touches no file.
 *
 * Some facts are costly to find. The answer may therefore be to look or to compare first, and a job
 * asks again whenever it has learnt more: after those steps, after it has made the output, and just
 * before it replaces or deletes the input.
 */
#ifndef CUFLAC_BATCH_DECIDE_H
#define CUFLAC_BATCH_DECIDE_H

#include "batch/file_settings.h"
#include "batch/job/output.h"
#include "batch/list.h"

/* How the audio of an existing output compares with the input's. */
enum match {
    MATCH_UNKNOWN,
    MATCH_FAILED, /* it differs, or the output is damaged */
    MATCH_END,    /* the format, the length and the last samples are the same */
    MATCH_ALL
};

/* What a mirror's record says of an existing output. */
enum provenance {
    PROVENANCE_UNKNOWN,     /* nothing */
    PROVENANCE_THIS_INPUT,  /* the mirror made it from this input, and it is as it was made */
    PROVENANCE_DAMAGED,     /* the mirror made it, and it has decayed since */
    PROVENANCE_EDITED,      /* the mirror made it, and someone has changed it since */
    PROVENANCE_OTHER_INPUT, /* the mirror made it from a file that is not in this run */
    PROVENANCE_LOST_INPUT   /* the mirror made it from a file that is gone */
};

struct facts {
    /* Known before any file is opened. */
    enum clash clash;
    bool is_current; /* in a mirror, no size or time has moved since the output was made */
    bool is_track;   /* the output is one track of an image */
    bool is_copy;    /* the input is not encoded, but taken over as it is */

    bool has_looked; /* the rest is known only after that */

    /* The input. */
    bool is_file;  /* a regular one, which can be read twice */
    bool is_named; /* it is that, and not standard input, so it can be deleted */
    bool is_flac, is_ogg;
    bool is_link, is_link_target, has_hard_links, has_writer;
    bool shares_track;   /* some of its audio goes into the outputs of another input */
    bool loses_audio;    /* its outputs may not hold all its samples */
    bool loses_metadata; /* they do not hold all its tags, pictures and chunks */
    bool album_failed;   /* another file of its album has failed */

    /* The output. */
    enum output_kind output;
    bool output_is_input, output_is_older;
    bool may_be_other_track; /* the output looks like a track of another cue sheet */
    bool output_is_damaged;  /* reading it failed before any difference showed */
    enum match match;
    bool lacks_metadata;   /* it lacks some that a new output would have */
    bool has_own_metadata; /* it has some that does not come from the input */

    /* A FLAC input that is encoded again. */
    bool asks_for_changes; /* the settings ask for more than a smaller file */
    bool is_no_smaller;    /* known once it is made */

    /* From a mirror's record. */
    enum provenance provenance;
    bool is_outdated; /* the output was made from other content, or with other options */
    bool has_decayed; /* the input has its old size and time, but other audio */
    bool can_move;    /* an orphan is exactly the output that is wanted */
};

enum action {
    ACTION_LOOK, /* open the input, examine the output, and ask again */
    ACTION_COMPARE_END,
    ACTION_COMPARE_ALL,

    ACTION_REFUSE, /* this fails every output of the input */
    ACTION_SKIP,   /* the output is not wanted */
    ACTION_KEEP,   /* the output is right as it is */
    ACTION_TEST,
    ACTION_MAKE,
    ACTION_COPY, /* make it from the input's own bytes */
    ACTION_MOVE
};

enum fate {
    INPUT_STAYS,
    INPUT_DELETED,
    INPUT_REPLACED
};

/*
 * The text of a message, and what it gives as a failure. The job fills in these names:
 *
 *   {output}      the output's path
 *   {other}       the input that it clashes with
 *   {difference}  between the existing output and what is wanted
 *   {losses}      the metadata that only the input has
 *   {partial}     why the outputs may lack some of the audio
 */
struct reason {
    const char *text; /* null if there is no reason */
    cuflac_status status;
    cuflac_cause cause;
};

struct decision {
    enum action action;
    enum fate fate;
    struct reason reason; /* for refusing, skipping or keeping */

    /*
     * Why the input stays, though the settings ask for it to go. It may be the cause of a refusal.
     * Otherwise it is a warning, or if it has a status, a failure once the outputs are in place.
     */
    struct reason obstacle;
};

struct decision cf_decide(const struct file_settings *settings, const struct facts *facts);

#endif
