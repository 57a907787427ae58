/* Asks for the decisions of a job, and puts them and their reasons into words. */
#include "batch/job/steps.h"

/* What a message has behind its fixed text. */
enum detail {
    NO_DETAIL,
    OTHER_INPUT,
    DIFFERENCE,
    LOSSES,
    PARTIAL
};

static const struct wording {
    const char *before; /* goes before the output's path. Null if the message does not name that */
    const char *text;
    enum detail detail;
    cuflac_status status; /* of a refusal */
    cuflac_cause cause;
} wordings[] = {
    /* clang-format off */
    [REASON_REPEATED] = {.text = "it is named more than once"},
    [REASON_UNCHANGED] = {.text = "it has not changed"},
    [REASON_COMPLETE] = {.text = "the output exists, and is complete"},
    [REASON_NO_SMALLER] = {.text = "the result is no smaller"},

    [REASON_SHARED_OUTPUT] =
        {.before = "its output, ", ", is also the output of ", OTHER_INPUT, CUFLAC_ERROR_ARGUMENT},
    [REASON_OUTPUT_IS_OTHER_INPUT] =
        {.before = "its output, ", ", is the input ", OTHER_INPUT, CUFLAC_ERROR_ARGUMENT},
    [REASON_OUTPUT_IS_INPUT] =
        {.text = "the output would be the input itself", NO_DETAIL, CUFLAC_ERROR_ARGUMENT},
    [REASON_COULD_RECOMPRESS] =
        {.text = "the output would be the input itself", NO_DETAIL, CUFLAC_ERROR_ARGUMENT,
         CUFLAC_CAUSE_OUTPUT_IS_INPUT},
    [REASON_NOT_A_FILE] =
        {.text = "only a regular file can be recompressed", NO_DETAIL, CUFLAC_ERROR_ARGUMENT},
    [REASON_NO_GAIN_HERE] =
        {.text = "ReplayGain cannot be added to a pipe, or to Ogg FLAC", NO_DETAIL,
         CUFLAC_ERROR_ARGUMENT},
    [REASON_EXISTS] = {.before = "", " already exists", NO_DETAIL, CUFLAC_ERROR_EXISTS},
    [REASON_INCOMPLETE] =
        {.before = "", " exists, but is not a complete copy of the input: ", DIFFERENCE, CUFLAC_ERROR_EXISTS},
    [REASON_OTHER_TRACK] =
        {.before = "", " looks like a track of another cue sheet; move it away, or name another folder", NO_DETAIL,
         CUFLAC_ERROR_EXISTS},
    [REASON_MISSING] = {.before = "its output, ", ", is missing", NO_DETAIL, CUFLAC_ERROR_VERIFY},
    [REASON_NO_SECOND_FILE] =
        {.text = "its output is the input itself, so there is no second file to compare with",
         NO_DETAIL, CUFLAC_ERROR_ARGUMENT},
    [REASON_MISMATCH] = {.before = "", " does not match: ", DIFFERENCE, CUFLAC_ERROR_VERIFY},
    [REASON_STRANGER] =
        {.before = "", " exists, the mirror has no record of making it, and ", DIFFERENCE,
         CUFLAC_ERROR_EXISTS},
    [REASON_EDITED] =
        {.before = "", " has been edited since the mirror made it, and ", DIFFERENCE, CUFLAC_ERROR_EXISTS},
    [REASON_OTHER_INPUT] = {.before = "", " was made from another file, ", DIFFERENCE, CUFLAC_ERROR_EXISTS},
    [REASON_ROTTEN] =
        {.text = "it has its old size and time but other content, so it may have decayed; the "
               "mirror keeps its good copy. Restore the file, or give it a new time if the change "
               "is meant", NO_DETAIL, CUFLAC_ERROR_INPUT},

    [REASON_LOSES_AUDIO] = {.text = "", PARTIAL, CUFLAC_ERROR_ARGUMENT},
    [REASON_LOSES_METADATA] =
        {.text = "this would be lost with the input: ", LOSSES, CUFLAC_ERROR_INPUT,
         CUFLAC_CAUSE_EXTRA_DATA},
    [REASON_SHARES_TRACK] = {.text = "it shares a track with another file"},
    [REASON_OUTPUT_NOT_A_FILE] = {.text = "the output is not a file"},
    [REASON_WRITER] =
        {.text = "another program has it open for writing", NO_DETAIL, CUFLAC_ERROR_INPUT},
    [REASON_LINK] =
        {.text = "it is a symbolic link; name the file that it leads to", NO_DETAIL,
         CUFLAC_ERROR_INPUT},
    [REASON_LINK_TARGET] = {.text = "a symbolic link leads to it"},
    [REASON_HARD_LINKS] =
        {.text = "it has other hard links, which would keep the old content", NO_DETAIL,
         CUFLAC_ERROR_INPUT},
    [REASON_ALBUM_FAILED] = {.text = "it is needed to measure its album again"},
    /* clang-format on */
};

static const char *detail_of(const struct job *job, enum detail detail)
{
    const struct part *part = job->entry->part;
    const char *partial = part ? part->reason_to_keep : cf_why_partial(job->settings);
    switch (detail) {
    case OTHER_INPUT:
        return job->entry->other;
    case DIFFERENCE:
        return job->target->difference ? job->target->difference : "";
    case LOSSES:
        return job->losses;
    case PARTIAL:
        return partial ? partial : "its outputs leave out some of the audio";
    default:
        return "";
    }
}

/* Puts the words into the job's error, and returns the status that a refusal has. */
static cuflac_status explain(struct job *job, enum reason reason, bool is_about_input)
{
    const struct wording *words = &wordings[reason];
    const char *start = !is_about_input                      ? ""
                        : job->target->facts.output_is_input ? "not replaced: "
                                                             : "not deleted: ";
    return FAIL_BECAUSE(job->error, words->status, words->cause, "%s%s%s%s%s", start,
                        words->before ? words->before : "",
                        words->before ? entry_target(job->entry) : "", words->text,
                        detail_of(job, words->detail));
}

static void set_outcome(struct job *job)
{
    struct target *target = job->target;
    struct decision decision = target->decision;
    bool has_no_work = decision.action == ACTION_KEEP || decision.action == ACTION_SKIP;
    target->result.figures.moved |= decision.action == ACTION_MOVE;
    if (has_no_work && decision.reason && !target->result.figures.moved) {
        explain(job, decision.reason, false);
        cf_result_set(&target->result, CUFLAC_OUTCOME_SKIPPED, job->error->message);
    } else {
        cf_result_set(&target->result,
                      job->settings->dry_run ? CUFLAC_OUTCOME_PLANNED : CUFLAC_OUTCOME_DONE, NULL);
    }
    if (decision.action == ACTION_SKIP && target->facts.output_is_input) {
        target->result.figures.output_bytes = target->found.size;
        target->result.figures.verified = false;
    }
}

static cuflac_cause way_to_keep(const struct job *job)
{
    const struct input_info *input = job->input.info;
    if (*input->losses && input->can_keep_foreign && !is_cut_from_image(job->entry))
        return CUFLAC_CAUSE_CHUNKS_LOST;
    return input->has_latin1_tags ? CUFLAC_CAUSE_CHARSET : CUFLAC_CAUSE_OTHER;
}

/* Each is given once, with the first of the image's tracks that it holds for. */
static void give_warnings(struct job *job, struct decision before)
{
    const struct target *target = job->target;
    enum reason obstacle = target->decision.obstacle;
    if (obstacle && obstacle != REASON_LOSES_AUDIO && obstacle != before.obstacle &&
        (target == job->targets || obstacle != target[-1].decision.obstacle)) {
        explain(job, obstacle, true);
        cf_warn_because(&job->warner, job->error->cause, "%s", job->error->message);
    }
    if (target->decision.fate == INPUT_STAYS)
        return;
    if (strlen(job->losses) > job->losses_named)
        cf_warn_because(&job->warner, way_to_keep(job), "lost with the input: %s", job->losses);
    job->losses_named = strlen(job->losses);
    if (target->facts.lacks_metadata && target->decision.action == ACTION_KEEP && !before.fate)
        cf_warn(&job->warner, "the input is deleted, though its output differs: %s",
                target->difference);
}

static cuflac_status refuse(struct job *job)
{
    enum reason reason = job->target->decision.reason;
    return explain(job, reason, reason >= REASON_LOSES_AUDIO);
}

cuflac_status cf_job_decide(struct job *job)
{
    struct target *refused = NULL;
    for (size_t i = 0; i < job->count; i++) {
        struct target *target = &job->targets[i];
        struct decision before = target->decision;
        cf_job_turn_to(job, target);
        target->decision = cf_decide(job->settings, &target->facts);
        if (target->decision.action == ACTION_REFUSE) {
            refuse(job);
            cf_result_fail(&target->result, job->error);
            refused = refused ? refused : target;
        } else if (target->decision.action != before.action) {
            set_outcome(job);
        }
        give_warnings(job, before);
    }
    cf_job_turn_to(job, refused ? refused : job->targets);
    return refused ? refuse(job) : CUFLAC_OK;
}

cuflac_status cf_job_check_obstacle(struct job *job)
{
    enum reason obstacle = job->target->decision.obstacle;
    return obstacle == REASON_LOSES_AUDIO ? explain(job, obstacle, true) : CUFLAC_OK;
}
