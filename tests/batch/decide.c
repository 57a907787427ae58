/* The rules of a batch, as a table of settings, facts and answers. No file is involved. */
#include "batch/decide.h"
#include "tests/support/suite.h"

#include <string.h>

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
#define REFUSE(why) {ACTION_REFUSE, .reason.text = (why)}
#define KEEP(why) {ACTION_KEEP, .reason.text = (why)}
#define SKIP(why) {ACTION_SKIP, .reason.text = (why)}
#define PROTECT(why) {ACTION_REFUSE, .obstacle.text = (why)}
#define LEAVE(why) {ACTION_SKIP, .reason.text = (why), .obstacle.text = (why)}
#define MAKE_BUT(why) {ACTION_MAKE, .obstacle.text = (why)}
#define MAKE_AND(what) {ACTION_MAKE, .fate = INPUT_##what}

/* Each text in an answer is a part of the message. */
static const struct {
    struct file_settings settings;
    struct facts facts;
    struct decision answer;
} rules[] = {
    /* Before any file is opened. */
    {{0}, {0}, {.action = ACTION_LOOK}},
    {{FORCE}, {.clash = CLASH_SHARED_OUTPUT}, REFUSE("also the output")},
    {{FORCE}, {.clash = CLASH_OUTPUT_IS_INPUT}, REFUSE("is the input {other}")},
    {{DELETE}, {.clash = CLASH_REPEATED}, SKIP("more than once")},
    {{MIRROR}, {.is_current = true}, KEEP("not changed")},
    {{MIRROR, FORCE, RESUME}, {.is_current = true}, KEEP("not changed")},
    {{MIRROR, FORCE}, {.is_current = true}, {.action = ACTION_LOOK}},
    {{MIRROR, .compare = 1}, {.is_current = true}, {.action = ACTION_LOOK}},

    /* Making, replacing and resuming. */
    {{0}, {NEW}, {.action = ACTION_MAKE}},
    {{.operation = CUFLAC_OPERATION_TEST}, {NEW}, {.action = ACTION_TEST}},
    {{.replay_gain = 1}, {NEW, .output = OUTPUT_STANDARD}, REFUSE("ReplayGain")},
    {{0}, {OLD}, REFUSE("already exists")},
    {{FORCE}, {OLD}, {.action = ACTION_MAKE}},
    {{RESUME}, {OLD}, {.action = ACTION_COMPARE_END}},
    {{RESUME}, {OLD, .output_is_older = true}, {.action = ACTION_COMPARE_ALL}},
    {{RESUME, DELETE}, {OLD}, {.action = ACTION_COMPARE_ALL}},
    {{RESUME}, {OLD, .match = MATCH_END}, KEEP("is complete")},
    {{RESUME}, {SAME, .has_own_metadata = true}, KEEP("is complete")},
    {{RESUME}, {SAME, .lacks_metadata = true}, REFUSE("not a complete")},
    {{RESUME, DISCARD}, {SAME, .lacks_metadata = true}, KEEP("is complete")},
    {{RESUME, DISCARD}, {OTHER}, REFUSE("not a complete")},
    {{RESUME, FORCE}, {OTHER}, {.action = ACTION_MAKE}},
    {{RESUME, FORCE}, {.has_looked = true, .output = OUTPUT_EXISTING, .match = MATCH_FAILED},
     REFUSE("not a complete")},
    {{FORCE}, {OLD, .may_be_other_track = true}, {.action = ACTION_COMPARE_ALL}},
    {{FORCE}, {SAME, .may_be_other_track = true}, {.action = ACTION_MAKE}},
    {{FORCE}, {OTHER, .may_be_other_track = true}, REFUSE("another cue sheet")},
    {{FORCE}, {OTHER, .may_be_other_track = true, .output_is_damaged = true},
     {.action = ACTION_MAKE}},
    {{FORCE, RESUME}, {OTHER, .may_be_other_track = true}, REFUSE("another cue sheet")},

    /* Deleting. */
    {{DELETE}, {NEW}, MAKE_AND(DELETED)},
    {{DELETE, RESUME}, {SAME}, {ACTION_KEEP, INPUT_DELETED, .reason.text = "is complete"}},
    {{DELETE}, {.has_looked = true}, {.action = ACTION_MAKE}},
    {{DELETE}, {NEW, .loses_metadata = true}, PROTECT("{losses}")},
    {{DELETE, FORCE}, {OLD, .loses_metadata = true}, PROTECT("{losses}")},
    {{DELETE, DISCARD}, {NEW, .loses_metadata = true}, MAKE_AND(DELETED)},
    {{DELETE, DISCARD}, {NEW, .loses_audio = true}, MAKE_BUT("{partial}")},
    {{DELETE}, {NEW, .loses_audio = true, .shares_track = true}, MAKE_BUT("shares a track")},
    {{DELETE}, {NEW, .output = OUTPUT_SPECIAL}, MAKE_BUT("not a file")},
    {{DELETE}, {NEW, .has_writer = true}, MAKE_BUT("for writing")},
    {{DELETE}, {NEW, .is_link_target = true}, MAKE_BUT("link leads")},
    {{DELETE}, {NEW, .album_failed = true}, MAKE_BUT("its album")},

    /* Work in place. */
    {{0}, {ITSELF}, REFUSE("input itself")},
    {{FORCE, .never_in_place = true}, {ITSELF}, REFUSE("input itself")},
    {{FORCE}, {ITSELF, .is_track = true}, REFUSE("input itself")},
    {{FORCE, MIRROR}, {ITSELF}, REFUSE("input itself")},
    {{FORCE, DELETE}, {ITSELF}, MAKE_AND(REPLACED)},
    {{RECOMPRESS}, {ITSELF}, MAKE_AND(REPLACED)},
    {{RECOMPRESS}, {ITSELF, .is_no_smaller = true}, SKIP("no smaller")},
    {{FORCE}, {ITSELF, .is_no_smaller = true}, LEAVE("no smaller")},
    {{RECOMPRESS}, {ITSELF, .is_no_smaller = true, .asks_for_changes = true}, MAKE_AND(REPLACED)},
    {{RECOMPRESS}, {ITSELF, .is_link = true}, LEAVE("is a symbolic")},
    {{RECOMPRESS}, {ITSELF, .has_hard_links = true, .asks_for_changes = true}, PROTECT("hard links")},
    {{RECOMPRESS, FORCE}, {ITSELF, .loses_metadata = true}, LEAVE("{losses}")},
    {{RECOMPRESS, DISCARD}, {ITSELF, .loses_metadata = true}, MAKE_AND(REPLACED)},
    {{FORCE, DISCARD}, {ITSELF, .loses_audio = true}, PROTECT("{partial}")},

    /* A mirror. */
    {{MIRROR}, {NEW, .is_copy = true}, {.action = ACTION_COPY}},
    {{MIRROR}, {NEW, .is_no_smaller = true}, {.action = ACTION_COPY}},
    {{MIRROR}, {NEW, .can_move = true}, {.action = ACTION_MOVE}},
    {{MIRROR}, {OURS}, KEEP("not changed")},
    {{MIRROR}, {OURS, .is_outdated = true}, {.action = ACTION_MAKE}},
    {{MIRROR, FORCE}, {OURS}, {.action = ACTION_MAKE}},
    {{MIRROR, FORCE}, {OURS, .is_outdated = true, .has_decayed = true}, REFUSE("decayed")},
    {{MIRROR}, {OLD, .provenance = PROVENANCE_DAMAGED}, {.action = ACTION_MAKE}},
    {{MIRROR}, {OLD}, {.action = ACTION_COMPARE_ALL}},
    {{MIRROR}, {SAME}, KEEP("is complete")},
    {{MIRROR}, {SAME, .lacks_metadata = true}, {.action = ACTION_MAKE}},
    {{MIRROR}, {SAME, .has_own_metadata = true}, REFUSE("no record")},
    {{MIRROR, .prune = 1}, {OTHER}, REFUSE("no record")},
    {{MIRROR, FORCE, RESUME}, {OTHER}, {.action = ACTION_MAKE}},
    {{MIRROR}, {SAME, .provenance = PROVENANCE_EDITED}, KEEP("is complete")},
    {{MIRROR}, {SAME, .provenance = PROVENANCE_EDITED, .lacks_metadata = true}, REFUSE("edited")},
    {{MIRROR}, {OLD, .provenance = PROVENANCE_LOST_INPUT}, REFUSE("another file")},
    {{MIRROR, .prune = 1}, {OLD, .provenance = PROVENANCE_LOST_INPUT}, {.action = ACTION_MAKE}},
    {{MIRROR, .prune = 1}, {OLD, .provenance = PROVENANCE_OTHER_INPUT}, REFUSE("another file")},

    /* Comparing. */
    {{.compare = 1, FORCE, DELETE}, {NEW}, REFUSE("is missing")},
    {{.compare = 1}, {ITSELF}, REFUSE("no second file")},
    {{.compare = 1}, {OLD}, {.action = ACTION_COMPARE_ALL}},
    {{.compare = 1, DELETE}, {SAME, .has_own_metadata = true}, {.action = ACTION_KEEP}},
    {{.compare = 1, MIRROR}, {SAME, .has_own_metadata = true}, REFUSE("not match")},
    {{.compare = 1}, {SAME, .lacks_metadata = true}, REFUSE("not match")},
    {{.compare = 1}, {OTHER}, REFUSE("not match")},
};
/* clang-format on */

static bool says(struct reason found, struct reason wanted)
{
    return wanted.text ? found.text && strstr(found.text, wanted.text) : !found.text;
}

START_TEST(each_rule_gives_its_answer)
{
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        struct decision found = cf_decide(&rules[i].settings, &rules[i].facts);
        const struct decision *wanted = &rules[i].answer;
        ck_assert_msg(found.action == wanted->action && found.fate == wanted->fate &&
                          says(found.reason, wanted->reason) &&
                          says(found.obstacle, wanted->obstacle),
                      "rule %zu gives action %d and fate %d", i, found.action, found.fate);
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
           (writes && settings->mirror && facts->has_decayed);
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
                         &facts.is_outdated,      &facts.has_decayed,     &facts.is_no_smaller,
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
