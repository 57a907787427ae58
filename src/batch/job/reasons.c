/* Asks for the decisions of a job, and puts them and their reasons into words. */
#include "batch/job/steps.h"

#include <stdio.h>

/* The text for one of the names that struct reason lists. */
static const char *detail(const struct job *job, const char *name)
{
    const struct track *track = job->entry->track;
    const char *partial = track ? track->reason_to_keep : cf_why_partial(job->settings);
    const char *details[][2] = {
        {"{output}", output_path(job->entry)},
        {"{other}", job->entry->other},
        {"{difference}", job->target->difference},
        {"{losses}", job->losses},
        {"{partial}", partial ? partial : "its outputs leave out some of the audio"},
    };
    for (size_t i = 0; i < sizeof details / sizeof *details; i++)
        if (strncmp(name, details[i][0], strlen(details[i][0])) == 0 && details[i][1])
            return details[i][1];
    return "";
}

/* Puts the message into the job's error, and returns its status. */
static cuflac_status explain(struct job *job, const char *start, struct reason reason)
{
    struct error *error = job->error;
    cf_error_set(error, reason.status, 0, "%s", start);
    error->cause = reason.cause;
    for (const char *text = reason.text; *text;) {
        size_t used = strlen(error->message), plain = strcspn(text, "{");
        snprintf(error->message + used, sizeof error->message - used, "%.*s%s", (int)plain, text,
                 text[plain] ? detail(job, text + plain) : "");
        text = text[plain] ? strchr(text, '}') + 1 : "";
    }
    return reason.status;
}

static cuflac_status explain_obstacle(struct job *job)
{
    return explain(job, job->target->facts.output_is_input ? "not replaced: " : "not deleted: ",
                   job->target->decision.obstacle);
}

static cuflac_status refuse(struct job *job)
{
    struct reason reason = job->target->decision.reason;
    return reason.text ? explain(job, "", reason) : explain_obstacle(job);
}

static void set_outcome(struct job *job)
{
    struct target *target = job->target;
    struct decision decision = target->decision;
    bool has_no_work = decision.action == ACTION_KEEP || decision.action == ACTION_SKIP;
    target->result.figures.moved |= decision.action == ACTION_MOVE;
    if (has_no_work && decision.reason.text && !target->result.figures.moved) {
        explain(job, "", decision.reason);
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

/* The cause whose advice would have kept the metadata. */
static cuflac_cause way_to_keep(const struct job *job)
{
    const struct input_info *input = job->input.info;
    if (*input->losses && input->can_keep_foreign && !is_cut_from_image(job->entry))
        return CUFLAC_CAUSE_CHUNKS_LOST;
    return input->has_latin1_tags ? CUFLAC_CAUSE_CHARSET : CUFLAC_CAUSE_OTHER;
}

/* Gives each warning once, even if it holds for several tracks of an image. */
static void give_warnings(struct job *job, struct decision before)
{
    const struct target *target = job->target;
    struct reason obstacle = target->decision.obstacle;
    if (obstacle.text && obstacle.status == CUFLAC_OK && obstacle.text != before.obstacle.text &&
        (target == job->targets || obstacle.text != target[-1].decision.obstacle.text)) {
        explain_obstacle(job);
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

cuflac_status cf_check_obstacle(struct job *job)
{
    return job->target->decision.obstacle.status ? explain_obstacle(job) : CUFLAC_OK;
}
