/*
 * Finds from content where an output of a mirror came from, and records the outputs that are made.
 */
#include "batch/job/steps.h"

#include "base/hash.h"
#include "base/names.h"
#include "batch/mirror/mirror.h"
#include "os/folder.h"

#include <stdio.h>

/* ---- Comparing an output with its lines ---- */

uint64_t cf_digest_header(const struct input_info *file)
{
    uint64_t hash = hash_bytes(cf_digest_blocks(&file->blocks), file->md5, sizeof file->md5);
    hash = hash_number(hash_number(hash, file->samples), file->format.rate);
    return hash_number(hash, *file->losses != '\0');
}

/* The file as it is now. */
struct inspection {
    struct fingerprint digests;
    bool is_unreadable; /* a FLAC file that is damaged */
    bool has_no_header; /* so there is nothing in it that someone could have edited */
};

static cuflac_status inspect_flac(struct job *job, struct input_file *file, const char *path,
                                  struct inspection *now)
{
    cuflac_status status = cf_open_output(job, path, file);
    if (status == CUFLAC_OK) {
        now->digests.content = cf_digest_header(file->info);
        status = cf_input_file_finish(file, job->error);
    } else if (status == CUFLAC_ERROR_VERIFY) {
        char start[4] = "fLaC";
        cf_file_read_at(file->origin.file, 0, start, sizeof start, &(size_t){0});
        now->has_no_header = memcmp(start, "fLaC", sizeof start) == 0;
    }
    now->is_unreadable = status == CUFLAC_ERROR_VERIFY || status == CUFLAC_ERROR_INPUT;
    return now->is_unreadable ? CUFLAC_OK : status;
}

cuflac_status cf_mirror_identify(struct job *job, const char *path, struct line **line,
                                 enum provenance *provenance)
{
    struct file_info found;
    cf_link_info(path, &found);
    const struct stamps *newest = &(*line)->stamps;
    bool is_copy = newest->flags & LINE_COPY;
    *provenance = found.kind == FILE_REGULAR ? PROVENANCE_THIS_INPUT : PROVENANCE_EDITED;
    if (newest->output_state == cf_hash_state(&found) || found.kind != FILE_REGULAR)
        return CUFLAC_OK;

    struct inspection now = {0};
    struct input_file file = {0};
    cuflac_status status =
        is_copy ? cf_fingerprint_of(job, path, &now.digests) : inspect_flac(job, &file, path, &now);
    cf_input_file_close(&file);
    TRY(status);
    for (struct line *each = *line; each; each = each->earlier)
        if (each->stamps.content == now.digests.content) {
            *line = each;
            *provenance = now.is_unreadable ? PROVENANCE_DAMAGED : PROVENANCE_THIS_INPUT;
            return CUFLAC_OK;
        }

    /* Decay keeps the size and the time. A tagger may do so too, but it leaves the audio intact. */
    bool has_bad_audio = is_copy ? now.digests.audio != newest->audio : now.is_unreadable;
    bool has_decayed = has_bad_audio && newest->output_version == cf_hash_version(&found);
    *provenance = has_decayed || now.has_no_header ? PROVENANCE_DAMAGED : PROVENANCE_EDITED;
    return CUFLAC_OK;
}

/* ---- The source ---- */

/* The same file gives other audio if it is read in another way, and that is no decay. */
static uint64_t version_of_source(const struct job *job)
{
    const struct input_options *options = &job->input.options;
    const struct track *last = job->targets[job->count - 1].entry->track;
    struct file_info continuation = {0};
    if (last && last->continuation)
        cf_path_info(last->continuation, &continuation);
    bool is_other = cf_name_kind(path_name(job->entry->input)) < NAME_PCM;
    const bool ways[] = {options->no_channel_map,        options->trusts_layout,
                         options->exact_float,           options->chained,
                         options->raw_layout.big_endian, is_other && job->entry->is_copy};
    return hash_bytes(
        hash_number(cf_hash_version(&job->input.origin.found), cf_hash_version(&continuation)),
        ways, sizeof ways);
}

static cuflac_status describe_source(struct job *job)
{
    const struct entry *entry = job->entry;
    const struct mirror *mirror = job->runner->mirror;
    const struct file_info *input = &job->input.origin.found;
    struct target *target = job->target;
    struct stamps *stamps = &target->stamps;
    *stamps = (struct stamps){
        .flags = entry->is_copy               ? LINE_COPY
                 : job->settings->replay_gain ? LINE_HAS_GAIN
                                              : 0,
        .size = input->size,
        .version = version_of_source(job),
        .state = cf_hash_state(input),
        .file = cf_file_key(input),
        .options = mirror->options,
    };
    stamps->flags |= entry->track || entry->has_bad_sheet ? LINE_HAS_SHEET : 0;
    if (entry->is_copy)
        return CUFLAC_OK;
    TRY(cf_digest_wanted_metadata(job, &stamps->recipe));
    stamps->recipe = hash_number(stamps->recipe, mirror->encoding);
    if (entry->track)
        stamps->recipe = cf_hash_range(cf_hash_range(stamps->recipe, &entry->track->range),
                                       &entry->track->continuation_range);
    return CUFLAC_OK;
}

/* Whether an existing output was made from this version of the source, and from other audio. */
static bool has_decayed(const struct job *job, enum index index, uint64_t key)
{
    const struct record *record = &job->runner->mirror->record;
    const struct stamps *now = &job->target->stamps;
    for (const struct line *line = NULL; (line = cf_record_find(record, index, key, line));) {
        bool is_readable_now = (line->stamps.flags & LINE_COPY) > (now->flags & LINE_COPY);
        if (line->is_present && line->stamps.version == now->version && !is_readable_now &&
            line->stamps.audio != now->audio &&
            (index == BY_SOURCE || cf_mirror_whereabouts(job->runner->mirror, line) == SOURCE_GONE))
            return true;
    }
    return false;
}

static cuflac_status update_facts(struct job *job)
{
    struct target *target = job->target;
    const struct stamps *now = &target->stamps;
    const struct stamps *then = target->line ? &target->line->stamps : NULL;
    target->facts.is_outdated = !then || cf_product_key(then) != cf_product_key(now) ||
                                (then->flags & LINE_HAS_GAIN) > (now->flags & LINE_HAS_GAIN);
    target->facts.has_decayed =
        now->audio != 0 && (has_decayed(job, BY_SOURCE, cf_source_key(job->source)) ||
                            has_decayed(job, BY_FILE, now->file));
    return CUFLAC_OK;
}

cuflac_status cf_mirror_look_again(struct job *job)
{
    return cf_job_each(job, update_facts);
}

/* ---- Both together ---- */

static cuflac_status identify_output(struct job *job)
{
    struct target *target = job->target;
    TRY(describe_source(job));
    if (target->facts.output != OUTPUT_EXISTING || target->facts.output_is_input ||
        !(target->line = cf_mirror_line(job->runner->mirror, job->entry->output)))
        return CUFLAC_OK;
    TRY(cf_mirror_identify(job, target->output->path, &target->line, &target->facts.provenance));
    target->stamps.content = target->line->stamps.content;
    return CUFLAC_OK;
}

/* Whether the source has to be read to decide. If it is unchanged, the recorded digest is used. */
static bool needs_reading(const struct job *job, struct target *target)
{
    struct stamps *now = &target->stamps;
    if (!target->line)
        return target->facts.output == OUTPUT_NEW &&
               cf_record_find(&job->runner->mirror->record, BY_SIZE, now->size, NULL);
    const struct stamps *then = &target->line->stamps;
    const struct track *last = job->targets[job->count - 1].entry->track;
    if (then->state != now->state || then->version != now->version ||
        (last && last->continuation) || target->entry->playlist.data)
        return then->size == now->size || strcmp(target->line->source, job->source) != 0;
    now->audio = then->audio;
    now->recipe = target->entry->is_copy ? then->recipe : now->recipe;
    return false;
}

static int path_of_line(const struct job *job, const struct line *line, char path[MAX_PATH_SIZE])
{
    return cf_path_beside(job->runner->mirror->folder, line->output, path);
}

/* Takes an orphan that is exactly the output which this source would give. */
static cuflac_status find_orphan(struct job *job)
{
    struct target *target = job->target;
    const struct record *record = &job->runner->mirror->record;
    uint64_t key = cf_product_key(&target->stamps);
    for (struct line *line = NULL; (line = cf_record_find(record, BY_PRODUCT, key, line));) {
        char path[MAX_PATH_SIZE];
        struct line *fitting = line;
        enum provenance provenance;
        if (path_of_line(job, line, path) != 0 || atomic_exchange(&line->is_taken, true))
            continue;
        TRY(cf_mirror_identify(job, path, &fitting, &provenance));
        target->facts.can_move = provenance == PROVENANCE_THIS_INPUT && fitting == line;
        atomic_store(&line->is_taken, target->facts.can_move);
        if (target->facts.can_move) {
            target->line = line;
            break;
        }
    }
    return CUFLAC_OK;
}

/* An output made from another file counts as this one's, if replacing it loses no audio. */
static cuflac_status weigh_other_source(struct job *job)
{
    struct target *target = job->target;
    const struct line *line = target->line;
    if (target->facts.output == OUTPUT_NEW)
        return target->stamps.audio ? find_orphan(job) : CUFLAC_OK;
    if (!line || target->facts.provenance == PROVENANCE_EDITED)
        return CUFLAC_OK;
    enum whereabouts source = cf_mirror_whereabouts(job->runner->mirror, line);
    if (source == SOURCE_GONE && line->stamps.audio != target->stamps.audio)
        target->facts.provenance = PROVENANCE_LOST_INPUT;
    else if (source == SOURCE_ELSEWHERE &&
             cf_product_key(&line->stamps) != cf_product_key(&target->stamps))
        target->facts.provenance = PROVENANCE_OTHER_INPUT;
    return cf_note_difference(job, line->source, "");
}

static cuflac_status find_source(struct job *job)
{
    char folder[MAX_PATH_SIZE];
    if (*job->source)
        return CUFLAC_OK;
    int failure = cf_path_resolve_folder(job->entry->input, folder);
    failure = failure ? failure : cf_path_beside(folder, path_name(job->entry->input), job->source);
    return cf_check(job->error, failure, "cannot resolve its path");
}

cuflac_status cf_mirror_look(struct job *job)
{
    TRY(find_source(job));
    TRY(cf_job_each(job, identify_output));
    bool reads = false;
    for (size_t i = 0; i < job->count; i++)
        reads |= needs_reading(job, &job->targets[i]);
    if (reads && job->target->facts.is_file)
        TRY(job->entry->is_copy ? cf_read_copy(job, NULL) : cf_job_read_all(job, NULL));
    TRY(cf_job_each(job, weigh_other_source));
    return cf_mirror_look_again(job);
}

void cf_mirror_note_album(const struct file_settings *settings, struct target *targets,
                          size_t count)
{
    uint64_t album = 0;
    for (size_t i = 0; i < count; i++)
        album += is_album_member(targets[i].entry) ? targets[i].stamps.audio | 1 : 0;
    for (struct target *target = targets; target < targets + count; target++) {
        if (!is_album_member(target->entry) || !target->facts.has_looked)
            continue;
        target->stamps.album = album;
        bool is_right =
            *target->old_gain.album.gain && (!target->line || target->line->stamps.album == album);
        if (settings->dry_run && !is_right && target->result.outcome == CUFLAC_OUTCOME_SKIPPED)
            cf_result_set(&target->result, CUFLAC_OUTCOME_PLANNED, NULL);
    }
}

/* ---- Changing the mirror ---- */

static cuflac_status append(struct job *job)
{
    struct mirror *mirror = job->runner->mirror;
    TRY(find_source(job));
    return cf_record_append(&mirror->record, &job->target->stamps,
                            cf_mirror_name(mirror, job->entry->output), job->source, job->error);
}

cuflac_status cf_mirror_move(struct job *job)
{
    struct target *target = job->target;
    char old[MAX_PATH_SIZE];
    if (target->decision.action != ACTION_MOVE)
        return CUFLAC_OK;
    target->stamps.content = target->line->stamps.content;
    TRY(cf_make_folders(job->entry->output, job->error));
    TRY(append(job));
    target->facts.can_move = false;
    target->result.figures.moved =
        !path_of_line(job, target->line, old) && !cf_path_rename(old, job->entry->output);
    if (!target->result.figures.moved)
        return CUFLAC_OK;
    cf_mirror_remove_empty_folders(job->runner->mirror, old);
    target->facts.provenance = PROVENANCE_THIS_INPUT;
    cf_close_output(target, CUFLAC_OK, job->error);
    return cf_look_at_output(job);
}

/* Of the output that is made, or else of the file that has its name. */
static cuflac_status digest_content(struct job *job, bool of_made, uint64_t *content)
{
    struct fingerprint copy = {.content = job->target->stamps.recipe};
    struct input_file file = {0};
    const char *path = job->target->output->path;
    cuflac_status status;
    if (job->entry->is_copy)
        status = of_made ? CUFLAC_OK : cf_fingerprint_of(job, path, &copy);
    else
        status = of_made ? cf_open_made_output(job, &file) : cf_open_output(job, path, &file);
    *content = file.info ? cf_digest_header(file.info) : copy.content;
    cf_input_file_close(&file);
    return status;
}

bool cf_mirror_has_output(struct job *job)
{
    struct error failure = *job->error;
    uint64_t content;
    bool is_same =
        digest_content(job, false, &content) == CUFLAC_OK && content == job->target->stamps.content;
    *job->error = failure;
    return is_same;
}

static cuflac_status note_made(struct job *job)
{
    struct stamps *stamps = &job->target->stamps;
    if (!job->target->is_made || !is_file_output(job->target->facts.output))
        return CUFLAC_OK;
    stamps->output_version = stamps->output_state = 0;
    TRY(digest_content(job, true, &stamps->content));
    return append(job);
}

cuflac_status cf_mirror_note_made(struct job *job)
{
    return cf_job_each(job, note_made);
}

static cuflac_status note_published(struct job *job)
{
    struct target *target = job->target;
    struct stamps *stamps = &target->stamps;
    const struct line *line = target->line;
    stamps->all_states =
        !target->loudness || target->is_album_measured ? job->entry->all_states : 0;
    stamps->output_version = cf_hash_version(&target->found);
    stamps->output_state = cf_hash_state(&target->found);
    TRY(find_source(job));
    bool is_known = line && !target->is_published && strcmp(line->source, job->source) == 0 &&
                    memcmp(&line->stamps, stamps, sizeof *stamps) == 0;
    bool is_ours = target->found.kind == FILE_REGULAR && target->decision.action != ACTION_SKIP;
    return is_known || !is_ours ? CUFLAC_OK : append(job);
}

cuflac_status cf_mirror_note_published(struct job *job)
{
    return cf_job_each(job, note_published);
}
