/* The steps of a job. Those that return a status set the job's error. */
#ifndef CUFLAC_BATCH_JOB_STEPS_H
#define CUFLAC_BATCH_JOB_STEPS_H

#include "batch/job/job.h"

enum {
    TRANSFER_BYTES = 1 << 16 /* of PCM at a time, where the encoder does not give the buffer */
};

/* ---- execute.c ---- */

/* Makes the output of each entry, and fills in its record. Deletes nothing. */
void cf_job_run(struct runner *runner, const struct entry *entries, struct record *records,
                size_t count);

/* ---- write.c ---- */

/* Makes the output that has been examined, and gives it its name. */
cuflac_status cf_write_output(struct job *job);

/* ---- encode.c and decode.c: from the input to the open output ---- */

cuflac_status cf_encode(struct job *job);
cuflac_status cf_decode(struct job *job);

/* Takes out what says where things are in the whole audio, which would be wrong for a part. */
void cf_drop_positions(struct job *job, struct blocks *blocks);

/* Whether the output is to get its folder's cover. */
bool cf_wants_cover(const struct job *job);
cuflac_status cf_add_cover(struct blocks *blocks, const char *path, struct error *error);

/* Reads the input to its end, so that all its checks run. */
cuflac_status cf_test(struct job *job);

/* Decodes into memory as if there were no samples. The caller frees the data, also on failure. */
cuflac_status cf_decode_without_audio(struct job *job, struct view *file);

/* The extension that decoding a file would usually give. */
const char *cf_decoded_extension(const struct file_settings *settings, const char *path);

/* How to read the job's output back. */
struct input_options cf_output_options(const struct job *job);

/* ---- copy.c ---- */

/* Fills the open output with the input's bytes, in place of anything that was flushed to it. */
cuflac_status cf_copy(struct job *job);

/* CUFLAC_ERROR_VERIFY if the output's bytes are not the input's. */
cuflac_status cf_compare_copy(struct job *job, struct input_file *output);

/* ---- compare.c ---- */

enum comparison {
    COMPARE_END = 0,     /* the format, the length and the last few samples */
    COMPARE_AUDIO = 1,   /* every sample too */
    COMPARE_METADATA = 2 /* warns of all else that the output lacks, and the input takes with it */
};

/*
 * Reads an output back, and the input's range with it, which must be at its start. `output` needs
 * only its path, or its open file. CUFLAC_ERROR_VERIFY if it differs, or is damaged.
 */
cuflac_status cf_compare(struct job *job, struct input_file *output, unsigned comparison);

/* ---- losses.c ---- */

/* Warns of what the input has besides its audio, and the output has not. */
cuflac_status cf_warn_of_losses(struct job *job, const struct input_info *output);

/* The same for an output that is not written yet. */
cuflac_status cf_foretell_losses(struct job *job);

/* ---- removal.c: an input that is deleted or replaced ---- */

/* Before the output is written: sets the record's `to_delete`, or says why not. */
void cf_plan_deletion(struct job *job);

/* Up to the last moment of work in place: fails or skips the job if the input has to stay. */
cuflac_status cf_check_in_place(struct job *job);

/* After a FLAC file was encoded again: whether the result is smaller, or has what was asked for. */
bool cf_is_improvement(const struct job *job);

/* After writing in place: proves that the output may replace the input, or skips the job. */
cuflac_status cf_prove_replacement(struct job *job);

/* Deletes a job's input, if its outputs hold it. A failure goes to the last record. */
void cf_delete_input(struct runner *runner, const struct entry *entries, struct record *records,
                     size_t count);

/* If the input was to be deleted, calls that off with a warning. */
void cf_keep_input(struct runner *runner, struct record *record, const char *reason);

#endif
