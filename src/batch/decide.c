/* The rules for making, keeping, replacing and deleting files. doc/batch.md has them as a table. */
#include "batch/decide.h"

static const char unchanged[] = "it has not changed";
static const char complete[] = "the output exists, and is complete";
static const char no_smaller[] = "the result is no smaller";
static const char output_is_input[] = "the output would be the input itself";
static const char no_gain_here[] = "ReplayGain cannot be added to a pipe, or to Ogg FLAC";
static const char has_writer[] = "another program has it open for writing";
static const struct reason loses_audio = {.text = "{partial}", CUFLAC_ERROR_ARGUMENT};
static const struct reason loses_metadata = {"this would be lost with the input: {losses}",
                                             CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_EXTRA_DATA};

static struct decision act(enum action action)
{
    return (struct decision){.action = action};
}

static struct decision keep(const char *reason)
{
    return (struct decision){.action = ACTION_KEEP, .reason.text = reason};
}

static struct decision refuse(cuflac_status status, const char *reason)
{
    return (struct decision){.action = ACTION_REFUSE, .reason = {.text = reason, status}};
}

static struct decision make(const struct facts *facts)
{
    return act(facts->is_copy ? ACTION_COPY : ACTION_MAKE);
}

/* The user has asked to replace a file that cuflac cannot prove to be its own. */
static struct decision force(const struct facts *facts)
{
    if (facts->may_be_other_track && facts->match == MATCH_UNKNOWN)
        return act(ACTION_COMPARE_ALL);
    if (facts->may_be_other_track && facts->match == MATCH_FAILED && !facts->output_is_damaged)
        return refuse(CUFLAC_ERROR_EXISTS, "{output} looks like a track of another cue sheet; move "
                                           "it away, or name another folder");
    return make(facts);
}

/* ---- Comparing ---- */

static struct decision decide_comparison(const struct file_settings *settings,
                                         const struct facts *facts)
{
    if (facts->output != OUTPUT_EXISTING)
        return refuse(CUFLAC_ERROR_VERIFY, "its output, {output}, is missing");
    if (facts->output_is_input)
        return refuse(CUFLAC_ERROR_ARGUMENT,
                      "its output is the input itself, so there is no second file to compare with");
    if (facts->match == MATCH_UNKNOWN)
        return act(ACTION_COMPARE_ALL);
    if (facts->match != MATCH_ALL || facts->lacks_metadata ||
        (settings->mirror && facts->has_own_metadata))
        return refuse(CUFLAC_ERROR_VERIFY, "{output} does not match: {difference}");
    return keep(NULL);
}

/* ---- Work in place ---- */

static struct reason obstacle_to_replacing(const struct file_settings *settings,
                                           const struct facts *facts)
{
    if (facts->loses_audio)
        return loses_audio;
    struct reason obstacle = {.status = CUFLAC_ERROR_INPUT};
    if (facts->is_link)
        obstacle.text = "it is a symbolic link; name the file that it leads to";
    else if (facts->has_hard_links)
        obstacle.text = "it has other hard links, which would keep the old content";
    else if (facts->has_writer)
        obstacle.text = has_writer;
    else if (facts->loses_metadata && !settings->discard_metadata)
        obstacle = loses_metadata;
    return obstacle;
}

static struct decision decide_in_place(const struct file_settings *settings,
                                       const struct facts *facts)
{
    bool recompresses = settings->operation == CUFLAC_OPERATION_RECOMPRESS;
    if (recompresses && !facts->is_named)
        return refuse(CUFLAC_ERROR_ARGUMENT, "only a regular file can be recompressed");
    if (settings->mirror || facts->is_track || !facts->is_flac || !cf_writes_flac(settings))
        return refuse(CUFLAC_ERROR_ARGUMENT, output_is_input);
    if (facts->output != OUTPUT_EXISTING ||
        !(recompresses || (settings->replace && !settings->never_in_place)))
        return (struct decision){ACTION_REFUSE, .reason = {output_is_input, CUFLAC_ERROR_ARGUMENT,
                                                           CUFLAC_CAUSE_OUTPUT_IS_INPUT}};
    if (settings->replay_gain && facts->is_ogg)
        return refuse(CUFLAC_ERROR_ARGUMENT, no_gain_here);

    /* Leaving the file as it is does no harm, unless more than a smaller file was asked for. */
    struct reason obstacle = obstacle_to_replacing(settings, facts);
    if (obstacle.text && (facts->asks_for_changes || facts->loses_audio))
        return (struct decision){ACTION_REFUSE, .obstacle = obstacle};
    obstacle.status = CUFLAC_OK;
    if (obstacle.text)
        return (struct decision){ACTION_SKIP, .reason = obstacle, .obstacle = obstacle};
    if (facts->is_no_smaller && !facts->asks_for_changes)
        return (struct decision){ACTION_SKIP, .reason.text = no_smaller,
                                 .obstacle.text = recompresses ? NULL : no_smaller};
    return (struct decision){ACTION_MAKE, .fate = INPUT_REPLACED};
}

/* ---- A mirror ---- */

static bool redoes_all(const struct file_settings *settings)
{
    return settings->replace && !settings->skip_existing;
}

/* An output that is not as the record has it, or is not in it, may still be what is wanted. */
static struct decision decide_adoption(const struct file_settings *settings,
                                       const struct facts *facts)
{
    if (redoes_all(settings))
        return force(facts);
    if (facts->match == MATCH_UNKNOWN)
        return act(ACTION_COMPARE_ALL);
    bool is_edited = facts->provenance == PROVENANCE_EDITED;
    bool has_nothing_else = facts->match == MATCH_ALL && !facts->has_own_metadata;
    if (has_nothing_else && !facts->lacks_metadata)
        return keep(complete);
    if (has_nothing_else && !is_edited)
        return make(facts);
    if (settings->replace)
        return force(facts);
    return refuse(CUFLAC_ERROR_EXISTS,
                  is_edited
                      ? "{output} has been edited since the mirror made it, and {difference}"
                      : "{output} exists, the mirror has no record of making it, and {difference}");
}

static struct decision decide_by_provenance(const struct file_settings *settings,
                                            const struct facts *facts)
{
    if (facts->output != OUTPUT_EXISTING)
        return facts->can_move && !redoes_all(settings) ? act(ACTION_MOVE) : make(facts);
    enum provenance provenance = facts->provenance;
    if (provenance == PROVENANCE_UNKNOWN || provenance == PROVENANCE_EDITED)
        return decide_adoption(settings, facts);
    if (provenance == PROVENANCE_THIS_INPUT)
        return facts->is_outdated || redoes_all(settings) ? make(facts) : keep(unchanged);
    if (provenance == PROVENANCE_DAMAGED ||
        (provenance == PROVENANCE_LOST_INPUT && settings->prune))
        return make(facts);
    return settings->replace
               ? force(facts)
               : refuse(CUFLAC_ERROR_EXISTS, "{output} was made from another file, {difference}");
}

static struct decision decide_in_mirror(const struct file_settings *settings,
                                        const struct facts *facts)
{
    if (facts->has_decayed)
        return refuse(
            CUFLAC_ERROR_INPUT,
            "it has its old size and time but other content, so it may have decayed; the mirror "
            "keeps its good copy. Restore the file, or give it a new time if the change is meant");
    struct decision decision = decide_by_provenance(settings, facts);
    if (decision.action == ACTION_MAKE && facts->is_no_smaller && !facts->asks_for_changes)
        decision.action = ACTION_COPY;
    return decision;
}

/* ---- Any other output, and deleting ---- */

static struct decision decide_output(const struct file_settings *settings,
                                     const struct facts *facts)
{
    if (facts->output != OUTPUT_EXISTING)
        return make(facts);
    if (!settings->skip_existing)
        return settings->replace ? force(facts)
                                 : refuse(CUFLAC_ERROR_EXISTS, "{output} already exists");

    /* Comparing only the end is enough if the input has not changed since, and is to stay. */
    bool needs_all = facts->output_is_older || settings->delete_input || settings->replay_gain;
    if (facts->match == MATCH_UNKNOWN || (facts->match == MATCH_END && needs_all))
        return act(needs_all ? ACTION_COMPARE_ALL : ACTION_COMPARE_END);
    if (facts->match != MATCH_FAILED && (!facts->lacks_metadata || settings->discard_metadata))
        return keep(complete);
    if (settings->replace && facts->is_file)
        return force(facts);
    return refuse(CUFLAC_ERROR_EXISTS,
                  "{output} exists, but is not a complete copy of the input: {difference}");
}

static struct decision add_deletion(const struct file_settings *settings, const struct facts *facts,
                                    struct decision decision)
{
    if (facts->shares_track)
        decision.obstacle.text = "it shares a track with another file";
    else if (facts->loses_audio)
        decision.obstacle = loses_audio;
    else if (!is_file_output(facts->output))
        decision.obstacle.text = "the output is not a file";
    else if (facts->has_writer)
        decision.obstacle.text = has_writer;
    else if (facts->album_failed)
        decision.obstacle.text = "it is needed to measure its album again";
    else if (facts->is_link_target)
        decision.obstacle.text = "a symbolic link leads to it";
    else if (facts->loses_metadata && !settings->discard_metadata)
        decision = (struct decision){ACTION_REFUSE, .obstacle = loses_metadata};
    else
        decision.fate = INPUT_DELETED;
    return decision;
}

/* ---- All together ---- */

struct decision cf_decide(const struct file_settings *settings, const struct facts *facts)
{
    if (facts->clash == CLASH_REPEATED)
        return (struct decision){ACTION_SKIP, .reason.text = "it is named more than once"};
    if (facts->clash)
        return refuse(CUFLAC_ERROR_ARGUMENT,
                      facts->clash == CLASH_SHARED_OUTPUT
                          ? "its output, {output}, is also the output of {other}"
                          : "its output, {output}, is the input {other}");
    if (!facts->has_looked)
        return facts->is_current && !redoes_all(settings) && !settings->compare ? keep(unchanged)
                                                                                : act(ACTION_LOOK);

    if (settings->operation == CUFLAC_OPERATION_TEST)
        return act(ACTION_TEST);
    if (settings->compare)
        return decide_comparison(settings, facts);
    if (facts->output_is_input)
        return decide_in_place(settings, facts);
    if (settings->replay_gain && !facts->is_copy && !is_file_output(facts->output))
        return refuse(CUFLAC_ERROR_ARGUMENT, no_gain_here);
    if (settings->mirror)
        return decide_in_mirror(settings, facts);

    struct decision decision = decide_output(settings, facts);
    bool is_settled = decision.action == ACTION_KEEP || decision.action == ACTION_MAKE;
    return settings->delete_input && facts->is_named && is_settled
               ? add_deletion(settings, facts, decision)
               : decision;
}
