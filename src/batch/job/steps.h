/*
 * The steps of a job: look, decide, make, prove and publish. Those that return a status set the
 * job's error, and work on the target in hand unless they say otherwise.
 */
#ifndef CUFLAC_BATCH_JOB_STEPS_H
#define CUFLAC_BATCH_JOB_STEPS_H

#include "batch/job/job.h"

/* ---- execute.c: the order of the steps ---- */

/* Takes a job as far as it can go without the rest of its album, but deletes nothing. */
void cf_run_job(struct runner *runner, struct target *first);

/* Proves all outputs and names them. This is repeated for outputs that get their gain later. */
cuflac_status cf_publish(struct job *job);

/* Whether the decisions so far are to delete the input. */
bool cf_job_deletes(const struct target *first);

/* Deletes the input, if that is still its fate. */
cuflac_status cf_delete_input(struct job *job);

/* ---- reasons.c ---- */

/* Decides for all targets. Gives the warnings that are new, and fails if a target is refused. */
cuflac_status cf_job_decide(struct job *job);

/* Fails if an obstacle keeps the input from being deleted, and that is worse than a warning. */
cuflac_status cf_check_obstacle(struct job *job);

/* ---- look.c ---- */

/* Opens the input, and finds the facts of all targets. Changes no file. */
cuflac_status cf_look(struct job *job);

/* Finds the facts of one output. */
cuflac_status cf_look_at_output(struct job *job);

/* Brings up to date the facts that show only once the input is read, and the outputs are made. */
cuflac_status cf_look_again(struct job *job);

/* Finds whether the input, which must be open, has a writer or hard links, or is a link. */
cuflac_status cf_look_for_other_users(struct job *job);

/* ---- compare.c ---- */

/* Reads the header of the file at `path`. Close the file, also after a failure. */
cuflac_status cf_open_output(struct job *job, const char *path, struct input_file *output);

/* The same for the output that is made, and has no name yet. */
cuflac_status cf_open_made_output(struct job *job, struct input_file *output);

/* Joins the two texts, and keeps them as the target's `difference`. */
cuflac_status cf_note_difference(struct job *job, const char *start, const char *rest);

/* Finds how the existing output compares, if the decision asks for that. */
cuflac_status cf_compare_existing(struct job *job);

/* Reads the output back through libFLAC, if it has to be, and fails unless it holds everything. */
cuflac_status cf_prove(struct job *job);

/* ---- make.c ---- */

/* Writes the output as the decision says, if it is not made yet. */
cuflac_status cf_make(struct job *job);

/* Gives the output its gain tags. One that has its name already is copied first. */
cuflac_status cf_add_gain(struct job *job);

/* A spooler's `open`. `user` is the job. */
cuflac_status cf_open_spool(void *user, const char *extension, file_handle *file,
                            struct error *error);

/* ---- encode.c and decode.c: from the input to the open output ---- */

cuflac_status cf_encode(struct job *job);
cuflac_status cf_decode(struct job *job);

/* Reads the input to its end, so that all its checks run. */
cuflac_status cf_test(struct job *job);

/* Decodes into memory as if there were no samples. The caller frees the data, also on failure. */
cuflac_status cf_decode_without_audio(struct job *job, struct view *file);

/* The extension that decoding a file would usually give. */
const char *cf_decoded_extension(const struct file_settings *settings, const char *path);

/* How to read the job's output back. */
struct input_options cf_output_options(const struct job *job);

/* ---- copy.c ---- */

/* Digests of a file that is not decoded. */
struct fingerprint {
    uint64_t audio;   /* of the part that no tagger changes, which is all of most kinds of file */
    uint64_t content; /* of all its bytes */
};

/* Reads all of an open file, and writes it to `copy` unless that is null. */
cuflac_status cf_read_bytes(struct job *job, const struct input_file *file, struct output *copy,
                            struct fingerprint *fingerprint);

/* The same for the input of a copy, whose fingerprint goes to the target's stamps. */
cuflac_status cf_read_copy(struct job *job, struct output *copy);

cuflac_status cf_fingerprint_of(struct job *job, const char *path, struct fingerprint *fingerprint);

/* ---- metadata.c ---- */

/* Whether the output is to get its folder's cover. */
bool cf_wants_cover(const struct job *job);

/* What a FLAC output takes from an input, its cue sheet and its folder. The caller clears it. */
cuflac_status cf_inherited_blocks(struct job *job, const struct input_info *input,
                                  const struct warner *warner, struct blocks *blocks);

/* Lists in the job's `losses` what the input has besides its audio, and no output would have. */
cuflac_status cf_find_losses(struct job *job);

/* Lists what an output lacks of the metadata that a new one would have, and what it has besides. */
cuflac_status cf_compare_metadata(struct job *job, const struct input_info *output,
                                  char lacking[MAX_LOSSES_SIZE], char own[MAX_LOSSES_SIZE]);

/* Of the metadata that a new FLAC output would have. */
cuflac_status cf_digest_wanted_metadata(struct job *job, uint64_t *digest);

/* ---- publish.c: each works on all targets ---- */

/* Gives the outputs that are made their times and modes, and syncs those that need it. */
cuflac_status cf_seal_outputs(struct job *job);

/* Fails if the input has changed since it was first opened. Leaves it open. */
cuflac_status cf_check_input(struct job *job);

/* Names the outputs that are made. If one fails, the names that were new are taken back. */
cuflac_status cf_name_outputs(struct job *job);

/* Fails unless the outputs are still in place, and makes them survive a power cut. */
cuflac_status cf_secure_outputs(struct job *job);

/* ---- mirror/provenance.c ---- */

/* What the record keeps to recognise a FLAC output. */
uint64_t cf_digest_header(const struct input_info *file);

/* Finds the facts that the record gives, for all targets. Reads what may have changed. */
cuflac_status cf_mirror_look(struct job *job);

/* Brings those facts up to date with the audio that has been read since. */
cuflac_status cf_mirror_look_again(struct job *job);

/*
 * Gives an orphan the output's name, if that is the decision. If that fails, the next decision is
 * to make the output.
 */
cuflac_status cf_mirror_move(struct job *job);

/* Whether the file that has the output's name is the same as the output that is made. */
bool cf_mirror_has_output(struct job *job);

/* Notes which audio an album has. In a dry run, marks the outputs whose gain that would change. */
void cf_mirror_note_album(const struct file_settings *settings, struct target *targets,
                          size_t count);

/* Writes the targets' lines to the record: before the outputs are named, and again after that. */
cuflac_status cf_mirror_note_made(struct job *job);
cuflac_status cf_mirror_note_published(struct job *job);

/*
 * Finds whether the file at `path` is as the mirror made it. A run that was killed may have left
 * the old output or the new one, so `*line` moves to the line that fits.
 */
cuflac_status cf_mirror_identify(struct job *job, const char *path, struct line **line,
                                 enum provenance *provenance);

#endif
