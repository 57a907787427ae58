/* A job: one input, and the outputs that are made from it. */
#ifndef CUFLAC_BATCH_JOB_JOB_H
#define CUFLAC_BATCH_JOB_JOB_H

#include "batch/gain/track.h"
#include "batch/job/input_file.h"
#include "batch/job/output.h"
#include "batch/list.h"
#include "batch/result.h"

/* What one thread brings to each of its jobs. Any pointer but the first three may be null. */
struct runner {
    const struct file_settings *settings;
    const atomic_bool *cancelled;
    cuflac_encoder *encoder; /* only looked at, unless the job encodes */
    struct throttle *throttle;
    const struct request *requests;
    void (*warn)(void *user, const char *input, const struct error *warning);
    void (*advance)(void *user, uint64_t input_bytes); /* how far into its input the job is */
    void *user;

    const char *last_synced; /* an output whose folders are all synced */
};

/* What a job leaves of each entry, for the steps that follow. It starts as zeros. */
struct record {
    struct cuflac_result result;
    struct track *track; /* with ReplayGain; the caller frees it */

    bool is_aside;                  /* no part of its album: a copy, or a word on a cue sheet */
    bool to_delete;                 /* the input is to go; the job's last record decides */
    struct file_info input, output; /* as the job read and wrote them */
};

/* A job while it runs, with the entry that it is at. */
struct job {
    struct runner *runner;
    const struct file_settings *settings;
    struct input_file input;
    struct input_file sequel; /* open only for a part that has one */
    struct warner warner;

    const struct entry *entry;
    struct record *record;
    struct error *error; /* the record's */
    const struct range *range;
    struct output output;
    struct loudness *loudness; /* measures what is read, unless it is null */
    bool warned;
    bool in_place;     /* the output replaces the input */
    bool write_failed; /* the cause is in the error already */
};

/* Its input is not open yet. The job must not be moved afterwards. */
void cf_job_start(struct job *job, struct runner *runner, const struct entry *entry);

/* Turns to an entry: opens the input if need be, and goes to the start of the entry's range. */
cuflac_status cf_job_turn_to(struct job *job, const struct entry *entry, struct record *record);

/* What the caller has said of the entry's file. */
const struct request *cf_job_request(const struct job *job);

/* Of the entry, or 0 if that is unknown. */
uint64_t cf_job_samples(const struct job *job);

/* cf_input_file_read, which also feeds the progress and the loudness. */
cuflac_status cf_job_read(struct job *job, uint8_t *pcm, size_t capacity, size_t *samples);

/* Fails if there was a warning, and the batch is strict. */
cuflac_status cf_job_check_strict(struct job *job);

/* A warning, which fails the record if the batch is strict. */
void cf_warn_after_job(struct runner *runner, struct record *record, const char *message);

#endif
