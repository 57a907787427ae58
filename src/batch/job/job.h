/* A job: one input, and the outputs that are made from it. */
#ifndef CUFLAC_BATCH_JOB_JOB_H
#define CUFLAC_BATCH_JOB_JOB_H

#include "batch/decide.h"
#include "batch/gain/retag.h"
#include "batch/job/input_file.h"
#include "batch/job/inventory.h"
#include "batch/mirror/record.h"
#include "batch/result.h"
#include "formats/export.h"
#include "pipeline/runners.h"

/* What one thread brings to each of its jobs. Any pointer but the first three may be null. */
struct runner {
    const struct file_settings *settings;
    const atomic_bool *cancelled;
    cuflac_encoder *encoder; /* the model itself, unless the run encodes */
    struct throttle *throttle;
    struct mirror *mirror;
    const struct request *requests;
    atomic_bool *warned_of_latin1; /* a run gives that warning only once */
    void (*on_progress)(void *user);
    void *user;

    const struct target *_Atomic job; /* the first target of the job in progress */
    const char *last_synced;          /* an output whose folders are all synced */
};

/* A target is the state of one output. It lasts from step to step, and from thread to thread. */
struct target {
    /* These stand for the whole job, and are used only in its first target. */
    struct link link;
    struct group *group;
    size_t job_size;
    _Atomic uint64_t bytes_read;
    bool waits_for_album; /* the outputs stay open and unnamed, and so get their gain in place */
    bool is_finished;     /* the input has been deleted, or stays for good */

    const struct entry *entry;
    struct facts facts;
    struct decision decision;
    struct cuflac_result result;

    struct file_info input, continuation; /* as they were before they were read */
    enum foreign_mode foreign;            /* how the input's chunks are read */
    uint64_t first;                       /* the sample at which its range starts */
    struct file_info found;               /* what has the output's name, past any link */
    char *difference;                     /* how that differs from what is wanted, or null */
    struct output *output;                /* null once it is published, or is not needed */
    struct output *spool;                 /* the bytes of a pipe as they came, or null */
    bool is_made;                         /* `output` is complete, and waits for its name */
    bool is_proved_later;                 /* libFLAC has to read it back, and has not seen it yet */
    bool is_synced, is_published;
    bool has_new_name; /* no file had it before */

    /* With ReplayGain. */
    struct loudness *loudness;
    bool is_measured, is_album_measured;
    struct gain_tags gain, old_gain; /* the tags to write, and those of the existing file */
    bool is_retagged;                /* the output is a copy of that file, with other gain tags */

    /* In a mirror. */
    struct stamps stamps; /* as the record is to have them */
    struct line *line;    /* the record's line for the existing output, or for one to move here */
};

/* What a job needs while it takes one step. */
struct job {
    struct runner *runner;
    const struct file_settings *settings;
    struct target *targets;
    size_t count;

    struct target *target; /* the one in hand, which gets any warning */
    const struct entry *entry;
    const struct range *range;

    struct input_file input;
    struct input_file continuation; /* open only for a track that ends in another file */
    bool has_read;                  /* the input is no longer at its start */
    bool range_ended;
    char losses[MAX_LOSSES_SIZE]; /* a list of the metadata that only the input has */
    size_t losses_named;          /* its length when a warning last quoted it */
    char source[MAX_PATH_SIZE];   /* in a mirror, the input's absolute path, once that is needed */
    struct pipeline *pipeline;    /* to decode FLAC, or null to leave that to libFLAC */

    struct warner warner;
    bool warned, lost_warning;
    bool write_failed; /* the output's error is set, and outranks the encoder's */
    struct error *error;
};

struct target cf_target(const struct entry *entry);
void cf_target_clear(struct target *target);

static inline bool has_failed(const struct target *target)
{
    return target->result.outcome == CUFLAC_OUTCOME_FAILED;
}

/* A step that fails sets the job's error. */
typedef cuflac_status job_step(struct job *job);

/*
 * Takes a step for the job whose targets start at `first`. A failure goes to the result of the
 * target in hand, and to those of all others whose outputs are not in place.
 */
void cf_job_do(struct runner *runner, struct target *first, job_step *step);

void cf_job_close_input(struct job *job);

/* Whether the output gets the input's time and mode. */
static inline bool takes_attributes(const struct job *job)
{
    const struct facts *facts = &job->target->facts;
    return facts->output_is_input ||
           (is_file_output(facts->output) && facts->is_named && job->settings->preserve_time);
}

static inline bool makes_folders(const struct job *job)
{
    return job->settings->make_folders || job->settings->mirror || job->entry->track;
}

void cf_job_turn_to(struct job *job, struct target *target);

/* Takes the step for each target in turn, until it fails. */
cuflac_status cf_job_each(struct job *job, job_step *step);

/* Opens the input with its reader, or goes back to its start. */
cuflac_status cf_job_rewind(struct job *job);

/* Takes the step for each target, with the input at the start of that target's range. */
cuflac_status cf_job_visit_ranges(struct job *job, job_step *step);

/*
 * The same, but reads all that the steps leave unread, and an image up to its last checksum. That
 * measures each track, and gives the digest of the audio. The step may be null.
 */
cuflac_status cf_job_read_all(struct job *job, job_step *step);

/* Reads from the present range. With a null `pcm`, the samples of a FLAC file are only counted. */
cuflac_status cf_job_read(struct job *job, uint8_t *pcm, size_t capacity, size_t *samples);

/* Reads the rest of the present range into an exporter, or with null, drops it. */
cuflac_status cf_job_drain(struct job *job, struct exporter *exporter);

/* Notes how far into its input the job has come. */
void cf_job_advance(struct job *job, uint64_t bytes);

/* The length of the present range, or 0 if that is unknown. */
uint64_t cf_job_samples(const struct job *job);

/* Puts the input's sizes and format into the present result. */
void cf_job_note_input(struct job *job);

/* What the caller has said of the file. */
const struct request *cf_job_request(const struct job *job);

/* Closes and frees the output and the spool, and returns the status as cf_output_close does. */
cuflac_status cf_close_output(struct target *target, cuflac_status status, struct error *error);

/* Fails if this file is cancelled, or if the batch is strict and there was a warning. */
cuflac_status cf_job_may_go_on(struct job *job);

#endif
