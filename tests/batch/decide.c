/* The rules of a batch, as a table of settings, facts and answers. No file is involved. */
#include "batch/decide.h"
#include "tests/support/suite.h"

#define MIRROR                                                                                     \
    .mirror = (char[])                                                                             \
    {                                                                                              \
        "out"                                                                                      \
    }
#define FORCE .replace = 1
#define RESUME .skip_existing = 1
#define DELETE .delete_input = 1
#define DISCARD .discard_metadata = 1
#define RECOMPRESS .operation = CUFLAC_OPERATION_RECOMPRESS

#define NEW .has_looked = true, .is_file = true, .is_named = true
#define OLD NEW, .output = OUTPUT_EXISTING
#define SAME OLD, .match = MATCH_ALL
#define OTHER OLD, .match = MATCH_FAILED
#define OURS OLD, .provenance = PROVENANCE_THIS_INPUT
#define ITSELF OLD, .is_flac = true, .output_is_input = true

/* clang-format off */
#define REFUSE(reason) {.action = ACTION_REFUSE, REASON_##reason}
#define KEEP(reason) {.action = ACTION_KEEP, REASON_##reason}
#define LEAVE(reason) {.action = ACTION_SKIP, REASON_##reason, INPUT_STAYS, REASON_##reason}
#define MAKE_BUT(obstacle) {.action = ACTION_MAKE, NO_REASON, INPUT_STAYS, REASON_##obstacle}
#define MAKE_AND(fate) {.action = ACTION_MAKE, NO_REASON, INPUT_##fate}

static const struct {
    struct file_settings settings;
    struct facts facts;
    struct decision answer;
} rules[] = {
    /* Before any file is opened. */
    {{0}, {0}, {.action = ACTION_LOOK}},
    {{FORCE}, {.clash = CLASH_SHARED_OUTPUT}, REFUSE(SHARED_OUTPUT)},
    {{FORCE}, {.clash = CLASH_OUTPUT_IS_INPUT}, REFUSE(OUTPUT_IS_OTHER_INPUT)},
    {{DELETE}, {.clash = CLASH_REPEATED}, {.action = ACTION_SKIP, REASON_REPEATED}},
    {{MIRROR}, {.is_current = true}, KEEP(UNCHANGED)},
    {{MIRROR, FORCE, RESUME}, {.is_current = true}, KEEP(UNCHANGED)},
    {{MIRROR, FORCE}, {.is_current = true}, {.action = ACTION_LOOK}},
    {{MIRROR, .compare = 1}, {.is_current = true}, {.action = ACTION_LOOK}},

    /* Making, replacing and resuming. */
    {{0}, {NEW}, {.action = ACTION_MAKE}},
    {{.operation = CUFLAC_OPERATION_TEST}, {NEW}, {.action = ACTION_TEST}},
    {{.replay_gain = 1}, {NEW, .output = OUTPUT_STANDARD}, REFUSE(NO_GAIN_HERE)},
    {{0}, {OLD}, REFUSE(EXISTS)},
    {{FORCE}, {OLD}, {.action = ACTION_MAKE}},
    {{RESUME}, {OLD}, {.action = ACTION_COMPARE_END}},
    {{RESUME}, {OLD, .output_is_older = true}, {.action = ACTION_COMPARE_ALL}},
    {{RESUME, DELETE}, {OLD}, {.action = ACTION_COMPARE_ALL}},
    {{RESUME}, {OLD, .match = MATCH_END}, KEEP(COMPLETE)},
    {{RESUME}, {SAME, .has_own_metadata = true}, KEEP(COMPLETE)},
    {{RESUME}, {SAME, .lacks_metadata = true}, REFUSE(INCOMPLETE)},
    {{RESUME, DISCARD}, {SAME, .lacks_metadata = true}, KEEP(COMPLETE)},
    {{RESUME, DISCARD}, {OTHER}, REFUSE(INCOMPLETE)},
    {{RESUME, FORCE}, {OTHER}, {.action = ACTION_MAKE}},
    {{RESUME, FORCE}, {.has_looked = true, .output = OUTPUT_EXISTING, .match = MATCH_FAILED},
     REFUSE(INCOMPLETE)},
    {{FORCE}, {OLD, .may_be_other_track = true}, {.action = ACTION_COMPARE_ALL}},
    {{FORCE}, {SAME, .may_be_other_track = true}, {.action = ACTION_MAKE}},
    {{FORCE}, {OTHER, .may_be_other_track = true}, REFUSE(OTHER_TRACK)},
    {{FORCE}, {OTHER, .may_be_other_track = true, .output_is_damaged = true},
     {.action = ACTION_MAKE}},
    {{FORCE, RESUME}, {OTHER, .may_be_other_track = true}, REFUSE(OTHER_TRACK)},

    /* Deleting. */
    {{DELETE}, {NEW}, MAKE_AND(DELETED)},
    {{DELETE, RESUME}, {SAME}, {.action = ACTION_KEEP, REASON_COMPLETE, INPUT_DELETED}},
    {{DELETE}, {.has_looked = true}, {.action = ACTION_MAKE}},
    {{DELETE}, {NEW, .loses_metadata = true}, REFUSE(LOSES_METADATA)},
    {{DELETE, FORCE}, {OLD, .loses_metadata = true}, REFUSE(LOSES_METADATA)},
    {{DELETE, DISCARD}, {NEW, .loses_metadata = true}, MAKE_AND(DELETED)},
    {{DELETE, DISCARD}, {NEW, .loses_audio = true}, MAKE_BUT(LOSES_AUDIO)},
    {{DELETE}, {NEW, .loses_audio = true, .shares_track = true}, MAKE_BUT(SHARES_TRACK)},
    {{DELETE}, {NEW, .output = OUTPUT_SPECIAL}, MAKE_BUT(OUTPUT_NOT_A_FILE)},
    {{DELETE}, {NEW, .has_writer = true}, MAKE_BUT(WRITER)},
    {{DELETE}, {NEW, .is_link_target = true}, MAKE_BUT(LINK_TARGET)},
    {{DELETE}, {NEW, .album_failed = true}, MAKE_BUT(ALBUM_FAILED)},

    /* Work in place. */
    {{0}, {ITSELF}, REFUSE(COULD_RECOMPRESS)},
    {{FORCE, .never_in_place = true}, {ITSELF}, REFUSE(COULD_RECOMPRESS)},
    {{FORCE}, {ITSELF, .is_track = true}, REFUSE(OUTPUT_IS_INPUT)},
    {{FORCE, MIRROR}, {ITSELF}, REFUSE(OUTPUT_IS_INPUT)},
    {{FORCE, DELETE}, {ITSELF}, MAKE_AND(REPLACED)},
    {{RECOMPRESS}, {ITSELF}, MAKE_AND(REPLACED)},
    {{RECOMPRESS}, {ITSELF, .is_no_smaller = true}, {.action = ACTION_SKIP, REASON_NO_SMALLER}},
    {{FORCE}, {ITSELF, .is_no_smaller = true}, LEAVE(NO_SMALLER)},
    {{RECOMPRESS}, {ITSELF, .is_no_smaller = true, .asks_for_changes = true}, MAKE_AND(REPLACED)},
    {{RECOMPRESS}, {ITSELF, .is_link = true}, LEAVE(LINK)},
    {{RECOMPRESS}, {ITSELF, .has_hard_links = true, .asks_for_changes = true}, REFUSE(HARD_LINKS)},
    {{RECOMPRESS, FORCE}, {ITSELF, .loses_metadata = true}, LEAVE(LOSES_METADATA)},
    {{RECOMPRESS, DISCARD}, {ITSELF, .loses_metadata = true}, MAKE_AND(REPLACED)},
    {{FORCE, DISCARD}, {ITSELF, .loses_audio = true}, REFUSE(LOSES_AUDIO)},

    /* A mirror. */
    {{MIRROR}, {NEW, .is_copy = true}, {.action = ACTION_COPY}},
    {{MIRROR}, {NEW, .is_no_smaller = true}, {.action = ACTION_COPY}},
    {{MIRROR}, {NEW, .can_move = true}, {.action = ACTION_MOVE}},
    {{MIRROR}, {OURS}, KEEP(UNCHANGED)},
    {{MIRROR}, {OURS, .is_outdated = true}, {.action = ACTION_MAKE}},
    {{MIRROR, FORCE}, {OURS}, {.action = ACTION_MAKE}},
    {{MIRROR, FORCE}, {OURS, .is_outdated = true, .is_rotten = true}, REFUSE(ROTTEN)},
    {{MIRROR}, {OLD, .provenance = PROVENANCE_DAMAGED}, {.action = ACTION_MAKE}},
    {{MIRROR}, {OLD}, {.action = ACTION_COMPARE_ALL}},
    {{MIRROR}, {SAME}, KEEP(COMPLETE)},
    {{MIRROR}, {SAME, .lacks_metadata = true}, {.action = ACTION_MAKE}},
    {{MIRROR}, {SAME, .has_own_metadata = true}, REFUSE(STRANGER)},
    {{MIRROR, .prune = 1}, {OTHER}, REFUSE(STRANGER)},
    {{MIRROR, FORCE, RESUME}, {OTHER}, {.action = ACTION_MAKE}},
    {{MIRROR}, {SAME, .provenance = PROVENANCE_EDITED}, KEEP(COMPLETE)},
    {{MIRROR}, {SAME, .provenance = PROVENANCE_EDITED, .lacks_metadata = true}, REFUSE(EDITED)},
    {{MIRROR}, {OLD, .provenance = PROVENANCE_LOST_INPUT}, REFUSE(OTHER_INPUT)},
    {{MIRROR, .prune = 1}, {OLD, .provenance = PROVENANCE_LOST_INPUT}, {.action = ACTION_MAKE}},
    {{MIRROR, .prune = 1}, {OLD, .provenance = PROVENANCE_OTHER_INPUT}, REFUSE(OTHER_INPUT)},

    /* Comparing. */
    {{.compare = 1, FORCE, DELETE}, {NEW}, REFUSE(MISSING)},
    {{.compare = 1}, {ITSELF}, REFUSE(NO_SECOND_FILE)},
    {{.compare = 1}, {OLD}, {.action = ACTION_COMPARE_ALL}},
    {{.compare = 1, DELETE}, {SAME, .has_own_metadata = true}, {.action = ACTION_KEEP}},
    {{.compare = 1, MIRROR}, {SAME, .has_own_metadata = true}, REFUSE(MISMATCH)},
    {{.compare = 1}, {SAME, .lacks_metadata = true}, REFUSE(MISMATCH)},
    {{.compare = 1}, {OTHER}, REFUSE(MISMATCH)},
};
/* clang-format on */

START_TEST(each_rule_gives_its_answer)
{
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        struct decision found = cf_decide(&rules[i].settings, &rules[i].facts);
        const struct decision *wanted = &rules[i].answer;
        ck_assert_msg(found.action == wanted->action && found.reason == wanted->reason &&
                          found.fate == wanted->fate && found.obstacle == wanted->obstacle,
                      "rule %zu gives %d, %d, %d, %d", i, found.action, found.reason, found.fate,
                      found.obstacle);
    }
}
END_TEST

/* A number below `limit`, from a fixed sequence. */
static unsigned pick(uint64_t *state, unsigned limit)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(*state >> 33) % limit;
}

static bool breaks_a_rule(const struct file_settings *settings, const struct facts *facts)
{
    struct decision answer = cf_decide(settings, facts);
    bool writes = answer.action == ACTION_MAKE || answer.action == ACTION_COPY;
    bool replaces = writes && facts->output == OUTPUT_EXISTING;
    bool is_ours = settings->mirror && (facts->provenance == PROVENANCE_THIS_INPUT ||
                                        facts->provenance == PROVENANCE_DAMAGED ||
                                        (facts->provenance == PROVENANCE_UNKNOWN &&
                                         facts->match == MATCH_ALL && !facts->has_own_metadata));
    bool is_safe = (writes || facts->match == MATCH_ALL) && !facts->loses_audio &&
                   (settings->discard_metadata ||
                    (!facts->loses_metadata && (writes || !facts->lacks_metadata)));
    return (answer.fate != INPUT_STAYS && !is_safe) ||
           (replaces && !is_ours && !settings->replace) ||
           (answer.fate == INPUT_DELETED && !settings->delete_input) ||
           (writes && settings->mirror && facts->is_rotten);
}

START_TEST(no_facts_make_it_delete_or_replace_what_is_not_safe)
{
    uint64_t state = 1;
    for (int i = 0; i < 200000; i++) {
        struct file_settings settings = {.mirror = pick(&state, 2) ? (char[]){"out"} : NULL};
        int64_t *switches[] = {&settings.replace, &settings.skip_existing, &settings.delete_input,
                               &settings.discard_metadata};
        struct facts facts = {NEW};
        bool *flags[] = {&facts.is_flac,          &facts.output_is_input, &facts.loses_audio,
                         &facts.loses_metadata,   &facts.lacks_metadata,  &facts.has_own_metadata,
                         &facts.is_outdated,      &facts.is_rotten,       &facts.is_no_smaller,
                         &facts.asks_for_changes, &facts.can_move,        &facts.is_copy};
        for (size_t k = 0; k < sizeof switches / sizeof *switches; k++)
            *switches[k] = pick(&state, 2);
        for (size_t k = 0; k < sizeof flags / sizeof *flags; k++)
            *flags[k] = pick(&state, 3) == 0;
        facts.output = (enum output_kind)pick(&state, OUTPUT_STANDARD + 1);
        facts.provenance = (enum provenance)pick(&state, PROVENANCE_LOST_INPUT + 1);
        facts.match = (enum match)pick(&state, MATCH_ALL + 1);
        if (breaks_a_rule(&settings, &facts))
            ck_abort_msg("case %d", i);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_rule_gives_its_answer);
    tcase_add_test(tests, no_facts_make_it_delete_or_replace_what_is_not_safe);
}
