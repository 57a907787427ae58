/* The rules for making, keeping, replacing and deleting files. doc/batch.md has them as a table. */
#include "batch/decide.h"

static struct decision act(enum action action)
{
    return (struct decision){.action = action};
}

static struct decision keep(enum reason reason)
{
    return (struct decision){.action = ACTION_KEEP, .reason = reason};
}

static struct decision refuse(enum reason reason)
{
    return (struct decision){.action = ACTION_REFUSE, .reason = reason};
}

static struct decision make(const struct facts *facts)
{
    return act(facts->is_copy ? ACTION_COPY : ACTION_MAKE);
}

/* Replaces a file that cuflac cannot prove to be its own, on the user's word. */
static struct decision force(const struct facts *facts)
{
    if (facts->may_be_other_track && facts->match == MATCH_UNKNOWN)
        return act(ACTION_COMPARE_ALL);
    if (facts->may_be_other_track && facts->match == MATCH_FAILED && !facts->output_is_damaged)
        return refuse(REASON_OTHER_TRACK);
    return make(facts);
}

/* ---- Comparing ---- */

static struct decision decide_comparison(const struct file_settings *settings,
                                         const struct facts *facts)
{
    if (facts->output != OUTPUT_EXISTING)
        return refuse(REASON_MISSING);
    if (facts->output_is_input)
        return refuse(REASON_NO_SECOND_FILE);
    if (facts->match == MATCH_UNKNOWN)
        return act(ACTION_COMPARE_ALL);
    if (facts->match != MATCH_ALL || facts->lacks_metadata ||
        (settings->mirror && facts->has_own_metadata))
        return refuse(REASON_MISMATCH);
    return keep(NO_REASON);
}

/* ---- Work in place ---- */

static enum reason obstacle_to_replacing(const struct file_settings *settings,
                                         const struct facts *facts)
{
    if (facts->loses_audio)
        return REASON_LOSES_AUDIO;
    if (facts->is_link)
        return REASON_LINK;
    if (facts->has_hard_links)
        return REASON_HARD_LINKS;
    if (facts->has_writer)
        return REASON_WRITER;
    if (facts->loses_metadata && !settings->discard_metadata)
        return REASON_LOSES_METADATA;
    return NO_REASON;
}

static struct decision decide_in_place(const struct file_settings *settings,
                                       const struct facts *facts)
{
    bool recompresses = settings->operation == CUFLAC_OPERATION_RECOMPRESS;
    if (recompresses && !facts->is_named)
        return refuse(REASON_NOT_A_FILE);
    if (settings->mirror || facts->is_track || !facts->is_flac || !cf_writes_flac(settings))
        return refuse(REASON_OUTPUT_IS_INPUT);
    if (facts->output != OUTPUT_EXISTING ||
        !(recompresses || (settings->replace && !settings->never_in_place)))
        return refuse(REASON_COULD_RECOMPRESS);
    if (settings->replay_gain && facts->is_ogg)
        return refuse(REASON_NO_GAIN_HERE);

    /* Leaving the file as it is does no harm, unless more than a smaller file was asked for. */
    enum reason obstacle = obstacle_to_replacing(settings, facts);
    if (obstacle && (facts->asks_for_changes || facts->loses_audio))
        return refuse(obstacle);
    if (obstacle)
        return (struct decision){ACTION_SKIP, obstacle, INPUT_STAYS, obstacle};
    if (facts->is_no_smaller && !facts->asks_for_changes)
        return (struct decision){ACTION_SKIP, REASON_NO_SMALLER, INPUT_STAYS,
                                 recompresses ? NO_REASON : REASON_NO_SMALLER};
    return (struct decision){.action = ACTION_MAKE, .fate = INPUT_REPLACED};
}

/* ---- A mirror ---- */

static bool redoes_all(const struct file_settings *settings)
{
    return settings->replace && !settings->skip_existing;
}

/* For an output that the record does not vouch for. It may still be all that is wanted. */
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
        return keep(REASON_COMPLETE);
    if (has_nothing_else && !is_edited)
        return make(facts);
    return settings->replace ? force(facts) : refuse(is_edited ? REASON_EDITED : REASON_STRANGER);
}

static struct decision decide_by_provenance(const struct file_settings *settings,
                                            const struct facts *facts)
{
    if (facts->output != OUTPUT_EXISTING)
        return facts->can_move && !redoes_all(settings) ? act(ACTION_MOVE) : make(facts);
    switch (facts->provenance) {
    case PROVENANCE_THIS_INPUT:
        return facts->is_outdated || redoes_all(settings) ? make(facts) : keep(REASON_UNCHANGED);
    case PROVENANCE_DAMAGED:
        return make(facts);
    case PROVENANCE_LOST_INPUT:
        if (settings->prune)
            return make(facts);
        return settings->replace ? force(facts) : refuse(REASON_OTHER_INPUT);
    case PROVENANCE_OTHER_INPUT:
        return settings->replace ? force(facts) : refuse(REASON_OTHER_INPUT);
    default:
        return decide_adoption(settings, facts);
    }
}

static struct decision decide_in_mirror(const struct file_settings *settings,
                                        const struct facts *facts)
{
    if (facts->is_rotten)
        return refuse(REASON_ROTTEN);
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
        return settings->replace ? force(facts) : refuse(REASON_EXISTS);

    /* The end is enough only where the input has not changed since, and stays. */
    bool needs_all = facts->output_is_older || settings->delete_input || settings->replay_gain;
    if (facts->match == MATCH_UNKNOWN || (facts->match == MATCH_END && needs_all))
        return act(needs_all ? ACTION_COMPARE_ALL : ACTION_COMPARE_END);
    if (facts->match != MATCH_FAILED && (!facts->lacks_metadata || settings->discard_metadata))
        return keep(REASON_COMPLETE);
    return settings->replace && facts->is_file ? force(facts) : refuse(REASON_INCOMPLETE);
}

static enum reason obstacle_to_deleting(const struct facts *facts)
{
    if (facts->shares_track)
        return REASON_SHARES_TRACK;
    if (facts->loses_audio)
        return REASON_LOSES_AUDIO;
    if (!is_file_output(facts->output))
        return REASON_OUTPUT_NOT_A_FILE;
    if (facts->has_writer)
        return REASON_WRITER;
    if (facts->album_failed)
        return REASON_ALBUM_FAILED;
    return facts->is_link_target ? REASON_LINK_TARGET : NO_REASON;
}

static struct decision add_deletion(const struct file_settings *settings, const struct facts *facts,
                                    struct decision decision)
{
    decision.obstacle = obstacle_to_deleting(facts);
    if (decision.obstacle)
        return decision;
    if (facts->loses_metadata && !settings->discard_metadata)
        return refuse(REASON_LOSES_METADATA);
    decision.fate = INPUT_DELETED;
    return decision;
}

/* ---- All together ---- */

struct decision cf_decide(const struct file_settings *settings, const struct facts *facts)
{
    if (facts->clash == CLASH_REPEATED)
        return (struct decision){.action = ACTION_SKIP, .reason = REASON_REPEATED};
    if (facts->clash)
        return refuse(facts->clash == CLASH_SHARED_OUTPUT ? REASON_SHARED_OUTPUT
                                                          : REASON_OUTPUT_IS_OTHER_INPUT);
    if (!facts->has_looked)
        return facts->is_current && !redoes_all(settings) && !settings->compare
                   ? keep(REASON_UNCHANGED)
                   : act(ACTION_LOOK);

    if (settings->operation == CUFLAC_OPERATION_TEST)
        return act(ACTION_TEST);
    if (settings->compare)
        return decide_comparison(settings, facts);
    if (facts->output_is_input)
        return decide_in_place(settings, facts);
    if (settings->replay_gain && !facts->is_copy && !is_file_output(facts->output))
        return refuse(REASON_NO_GAIN_HERE);
    if (settings->mirror)
        return decide_in_mirror(settings, facts);

    struct decision decision = decide_output(settings, facts);
    bool is_settled = decision.action == ACTION_KEEP || decision.action == ACTION_MAKE;
    return settings->delete_input && facts->is_named && is_settled
               ? add_deletion(settings, facts, decision)
               : decision;
}
