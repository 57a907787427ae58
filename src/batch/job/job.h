/* One file, from opening its input to naming its output. */
#ifndef CUFLAC_BATCH_JOB_JOB_H
#define CUFLAC_BATCH_JOB_JOB_H

#include "batch/gain/loudness.h"
#include "batch/job/input_file.h"
#include "batch/job/output.h"
#include "batch/result.h"

/* What one thread brings to each of its jobs. Any pointer but the first three may be null. */
struct driver {
    const struct file_settings *settings;
    const atomic_bool *cancelled;
    cuflac_encoder *encoder;
    struct throttle *throttle;
    struct claims *claims;
    void (*warn)(void *user, const char *input, const struct error *warning);
    void (*advance)(void *user, uint64_t input_bytes); /* how far into its input the job is */
    void *user;

    const char *last_synced; /* an output whose folders are all synced */
};

/* What it takes to delete an input safely, perhaps long after its job. */
struct receipt {
    bool deletable; /* all its audio is in the output, verified and synced */
    struct stat input, output;
};

struct job {
    /* Set by the caller, with the rest zero. The result has the paths. */
    struct driver *driver;
    struct cuflac_result result;

    /* Left for the caller, who frees the loudness. */
    struct receipt receipt;
    struct loudness *loudness; /* with ReplayGain, of all the audio, unless the job failed */

    struct input_file source;
    struct output output;
    struct warner warner;
    bool warned;
    bool in_place;     /* the output replaces the input */
    bool to_delete;    /* the input is to go, if all is well */
    bool write_failed; /* the cause is in the result already */
};

/* Does all but the deletion of the input, and fills in the result. */
void cf_job_run(struct job *job);

/* Deletes the input if the receipt allows it and both files are as they were. */
cuflac_status cf_delete_input(const char *input, const char *output, const struct receipt *receipt,
                              struct error *error);

#endif
