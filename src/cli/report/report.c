/* Prints results as lines and as JSON, the progress bar's text, and the summary. */
#include "cli/report/report.h"

#include "base/hash.h"
#include "base/names.h"
#include "cli/report/json.h"
#include "cli/report/text.h"
#include "os/clock.h"
#include "os/path.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    LINE_WIDTH = 79,
    MAX_ADVICE_SIZE = 256
};

struct phrase {
    char text[160];
};

static const char *const verbs[] = {
    [CUFLAC_OPERATION_ENCODE] = "encoded",
    [CUFLAC_OPERATION_RECOMPRESS] = "recompressed",
    [CUFLAC_OPERATION_TEST] = "tested",
    [CUFLAC_OPERATION_DECODE] = "decoded",
};

static const char *shown(const char *input)
{
    return path_is_standard(input) ? "standard input" : input;
}

static bool is_alone(const struct report *report)
{
    return report->expected == 1 && !report->sums_up;
}

static bool is_copy(const struct report *report, const struct outcome *outcome)
{
    return !report->compares && outcome_get(outcome, CUFLAC_RESULT_COPIED);
}

static const char *verb_for(const struct report *report, const struct outcome *outcome)
{
    return outcome->is_orphan                          ? "pruned"
           : outcome_get(outcome, CUFLAC_RESULT_MOVED) ? "moved"
           : is_copy(report, outcome)                  ? "copied"
                                                       : report->verb;
}

/* ---- Phrases ---- */

static struct phrase amount(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 999.95 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1000;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*f %s", unit > 0, bytes, units[unit]);
    return phrase;
}

static struct phrase clock_time(double seconds)
{
    struct phrase phrase;
    long whole = seconds < 1e8 ? (long)(seconds + 0.5) : 100000000;
    if (whole >= 3600)
        snprintf(phrase.text, sizeof phrase.text, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60,
                 whole % 60);
    else
        snprintf(phrase.text, sizeof phrase.text, "%ld:%02ld", whole / 60, whole % 60);
    return phrase;
}

static const char *back_end(const struct figures *figures)
{
    return figures->gpu_frames == 0 ? "cpu" : figures->cpu_frames == 0 ? "cuda" : "cuda and cpu";
}

/* The sizes, the ratio, the speed and the back end of what was done. */
static void say_figures(const struct report *report, const char *subject, const char *separator)
{
    const struct figures *done = &report->done;
    double in = (double)done->input_bytes, out = (double)done->output_bytes;
    double elapsed = seconds_now() - report->started;
    struct phrase sizes = amount(in), ratio = {""}, ending = {""};

    if (report->operation != CUFLAC_OPERATION_TEST)
        snprintf(sizes.text, sizeof sizes.text, "%.20s -> %.20s", amount(in).text,
                 amount(out).text);
    if (report->operation == CUFLAC_OPERATION_RECOMPRESS)
        snprintf(ratio.text, sizeof ratio.text, ", saved %.0f bytes (%.2f%%)", in - out,
                 100 * (in - out) / in);
    else if (report->operation == CUFLAC_OPERATION_ENCODE && in > 0)
        snprintf(ratio.text, sizeof ratio.text, ", ratio %.3f", out / in);
    if (report->operation <= CUFLAC_OPERATION_RECOMPRESS && !report->compares)
        snprintf(ending.text, sizeof ending.text, ", back end %s, %s", back_end(done),
                 done->verified ? "verified" : "not verified");

    /* What does not fit a line of the usual width starts another. */
    struct phrase speed;
    snprintf(speed.text, sizeof speed.text, "%.20s/s (%.0fx real time)%.60s",
             amount(in / elapsed).text, done->seconds / elapsed, ending.text);
    struct console *console = &report->command->console;
    size_t start = strlen(subject) + strlen(separator),
           middle = strlen(sizes.text) + strlen(ratio.text);
    if (start + middle + strlen(", ") + strlen(speed.text) <= LINE_WIDTH) {
        console_say(console, SAY_ALL, "%s%s%s%s, %s", subject, separator, sizes.text, ratio.text,
                    speed.text);
        return;
    }
    if (start + middle <= LINE_WIDTH) {
        console_say(console, SAY_ALL, "%s%s%s%s", subject, separator, sizes.text, ratio.text);
    } else {
        console_say(console, SAY_ALL, "%s%.*s", subject, (int)strlen(separator) - 1, separator);
        console_say(console, SAY_ALL, "  %s%s", sizes.text, ratio.text);
    }
    console_say(console, SAY_ALL, "  %s", speed.text);
}

/* ---- Standard output ---- */

static void print_plan(const struct outcome *outcome)
{
    text_print(stdout, outcome->is_orphan ? "prune" : outcome->input);
    if (outcome->output) {
        fputs(outcome->is_orphan ? " " : " -> ", stdout);
        text_print(stdout, outcome->output);
    }
    putchar('\n');
}

static void print_line(struct report *report, const struct outcome *outcome)
{
    console_clear_bar(&report->command->console);
    if (report->command->json)
        json_print(outcome, report->operation == CUFLAC_OPERATION_RECOMPRESS,
                   verb_for(report, outcome));
    else
        print_plan(outcome);

    /* A script relies on one line for each file, so the work stops if a line cannot be written. */
    if (fflush(stdout) != 0 && !report->output_error) {
        report->output_error = errno;
        cuflac_batch_cancel(report->command->batch);
    }
}

/* ---- Each file ---- */

static void add_figures(struct figures *done, const struct outcome *outcome)
{
    int64_t rate = outcome_get(outcome, CUFLAC_RESULT_SAMPLE_RATE);
    done->input_bytes += outcome_get(outcome, CUFLAC_RESULT_INPUT_BYTES);
    done->output_bytes += outcome_get(outcome, CUFLAC_RESULT_OUTPUT_BYTES);
    done->gpu_frames += outcome_get(outcome, CUFLAC_RESULT_GPU_FRAMES);
    done->cpu_frames += outcome_get(outcome, CUFLAC_RESULT_CPU_FRAMES);
    if (rate > 0)
        done->seconds += (double)outcome_get(outcome, CUFLAC_RESULT_SAMPLES) / (double)rate;
    done->verified &= outcome_get(outcome, CUFLAC_RESULT_VERIFIED) != 0;
}

/* The batch has found that a file from a walk is none that it takes. */
static bool is_passed_over(const struct outcome *outcome)
{
    return outcome->kind == CUFLAC_OUTCOME_SKIPPED &&
           (outcome->cause != CUFLAC_CAUSE_OTHER ||
            (outcome->output && !*path_name(outcome->output)));
}

static void count(struct report *report, const struct outcome *outcome)
{
    bool is_made = outcome->kind == CUFLAC_OUTCOME_DONE || outcome->kind == CUFLAC_OUTCOME_PLANNED;
    report->outcomes[outcome->kind]++;
    if (is_made && outcome_get(outcome, CUFLAC_RESULT_MOVED))
        report->moved++;
    else if (is_made && is_copy(report, outcome))
        report->copied++;
    else if (outcome->kind == CUFLAC_OUTCOME_DONE)
        add_figures(&report->done, outcome);
    if (is_passed_over(outcome))
        report_passed_over(report, outcome->input);
    else
        report->took_audio = true;
}

static void say_failure(struct report *report, const struct outcome *outcome)
{
    struct command *command = report->command;
    uint64_t failure = hash_text(hash_text(HASH_START, outcome->input), outcome->message);
    bool can_force = outcome->status == CUFLAC_ERROR_EXISTS &&
                     !command_batch_setting(command, CUFLAC_BATCH_REPLACE);
    bool resumes = command_batch_setting(command, CUFLAC_BATCH_SKIP_EXISTING);
    const char *advice = !can_force        ? ""
                         : command->mirror ? "; --skip-existing -f replaces just such files"
                         : resumes         ? "; -f replaces it"
                                   : "; -f replaces it, and --skip-existing goes on past it";
    if (failure != report->last_failure && (outcome->status != CUFLAC_ERROR_CANCELLED ||
                                            outcome->cause == CUFLAC_CAUSE_PARTIAL_RECORDING))
        (void)COMPLAIN(&command->console, "%s: %s%s", shown(outcome->input), outcome->message,
                       advice);
    report->last_failure = failure;
}

static void record(struct report *report, const struct outcome *outcome)
{
    struct command *command = report->command;
    const char *input = shown(outcome->input);
    count(report, outcome);
    if (command->json || outcome->kind == CUFLAC_OUTCOME_PLANNED)
        print_line(report, outcome);

    if (outcome->kind == CUFLAC_OUTCOME_FAILED)
        say_failure(report, outcome);
    else if (is_alone(report) && outcome->kind == CUFLAC_OUTCOME_SKIPPED)
        console_say(&command->console, SAY_ALL, "%s: skipped: %s", input, outcome->message);
    else if (is_alone(report) && outcome->kind == CUFLAC_OUTCOME_DONE)
        say_figures(report, input,
                    report->operation == CUFLAC_OPERATION_TEST || report->compares ? ": ok, "
                                                                                   : ": ");
}

static struct outcome outcome_of(const cuflac_result *result)
{
    return (struct outcome){
        .input = cuflac_result_input(result),
        .output = cuflac_result_output(result),
        .message = cuflac_result_message(result),
        .kind = cuflac_result_get(result, CUFLAC_RESULT_OUTCOME),
        .status = (cuflac_status)cuflac_result_get(result, CUFLAC_RESULT_STATUS),
        .cause = (cuflac_cause)cuflac_result_get(result, CUFLAC_RESULT_CAUSE),
        .result = result,
    };
}

static void on_result(void *user, const cuflac_result *result)
{
    struct outcome outcome = outcome_of(result);
    char message[MAX_MESSAGE_SIZE + MAX_ADVICE_SIZE];
    snprintf(message, sizeof message, "%s%s", outcome.message, advice_for(outcome.cause));
    outcome.message = message;
    record(user, &outcome);
}

static void on_orphan(void *user, const cuflac_result *result)
{
    struct report *report = user;
    struct console *console = &report->command->console;
    struct outcome outcome = outcome_of(result);
    bool goes = outcome.kind == CUFLAC_OUTCOME_DONE || outcome.kind == CUFLAC_OUTCOME_PLANNED;
    outcome.is_orphan = true;
    ++*(goes ? &report->pruned : &report->orphans);
    if (report->command->json || outcome.kind == CUFLAC_OUTCOME_PLANNED)
        print_line(report, &outcome);
    if (outcome.kind == CUFLAC_OUTCOME_DONE)
        console_say(console, SAY_ALL, "%s: pruned", outcome.output);
    else if (outcome.kind == CUFLAC_OUTCOME_SKIPPED)
        console_say(console, SAY_ALL, "%s: orphan: %s", outcome.output, outcome.message);
    else if (outcome.kind == CUFLAC_OUTCOME_FAILED)
        (void)COMPLAIN(console, "%s: %s", outcome.output, outcome.message);
}

void report_failure(struct report *report, const char *path, const char *message)
{
    report->expected++;
    record(report, &(struct outcome){.input = path,
                                     .message = message,
                                     .kind = CUFLAC_OUTCOME_FAILED,
                                     .status = CUFLAC_ERROR_SYSTEM});
}

void report_warning(struct report *report, const char *path, const char *message)
{
    if (command_batch_setting(report->command, CUFLAC_BATCH_STRICT))
        report_failure(report, path, message);
    else
        (void)COMPLAIN(&report->command->console, "%s: warning: %s", path, message);
}

void report_passed_over(struct report *report, const char *path)
{
    const struct command *command = report->command;
    enum name_kind kind = cf_name_kind(path_name(path));
    bool encodes = report->operation == CUFLAC_OPERATION_ENCODE;
    bool is_converted =
        kind == (encodes ? NAME_FLAC : NAME_PCM) && !command->output_dir && !command->output_prefix;
    report->found_audio |= kind >= NAME_LOSSY;
    report->passed_over += encodes && kind >= NAME_LOSSY && !is_converted;

    /* A run that converts in place has nothing left to take when it is repeated. */
    report->took_audio |= is_converted && command_batch_setting(command, CUFLAC_BATCH_DELETE_INPUT);
}

static void on_warning(void *user, const char *input, const char *message)
{
    const struct report *report = user;
    (void)COMPLAIN(&report->command->console, "%s: warning: %s%s", shown(input), message,
                   advice_for(cuflac_batch_cause(report->command->batch)));
}

static void on_context_warning(void *user, const char *message)
{
    (void)COMPLAIN(user, "warning: %s", message);
}

/* ---- The whole batch ---- */

static int32_t on_progress(void *user, uint64_t files, uint64_t total_files, uint64_t bytes,
                           uint64_t total_bytes)
{
    const struct report *report = user;
    double elapsed = seconds_now() - report->started, done = (double)bytes,
           total = (double)total_bytes;
    struct phrase count = {""}, line;
    if (total_files > 1)
        snprintf(count.text, sizeof count.text, "%" PRIu64 "/%" PRIu64 " files  ", files,
                 total_files);
    if (total_bytes == 0)
        snprintf(line.text, sizeof line.text, "%.50s%.20s  %.20s/s", count.text, amount(done).text,
                 amount(done / elapsed).text);
    else
        snprintf(line.text, sizeof line.text, "%3d%%  %.50s%.20s/%.20s  %.20s/s  %.20s left",
                 (int)(100 * done / total), count.text, amount(done).text, amount(total).text,
                 amount(done / elapsed).text,
                 bytes > 0 ? clock_time(elapsed * (total - done) / done).text : "-:--");
    console_draw_bar(&report->command->console, total_bytes > 0 ? done / total : -1, line.text);
    return 0;
}

void report_start(struct report *report, struct command *command)
{
    *report = (struct report){
        .command = command,
        .operation = command_batch_setting(command, CUFLAC_BATCH_OPERATION),
        .compares = command_batch_setting(command, CUFLAC_BATCH_COMPARE),
        .started = seconds_now(),
        .done.verified = true,
    };
    report->verb = report->compares ? "compared" : verbs[report->operation];
    cuflac_context_set_warning_callback(command->context, on_context_warning, &command->console);
    cuflac_batch_set_orphan_callback(command->batch, on_orphan, report);
    cuflac_batch_set_callbacks(command->batch, on_result, on_warning,
                               console_has_bar(&command->console) ? on_progress : NULL, report);
}

static void summarise(const struct report *report)
{
    const uint64_t *outcomes = report->outcomes;
    bool dry = command_batch_setting(report->command, CUFLAC_BATCH_DRY_RUN);
    uint64_t made = outcomes[dry ? CUFLAC_OUTCOME_PLANNED : CUFLAC_OUTCOME_DONE] - report->copied -
                    report->moved;
    struct phrase counts, copies = {""}, moves = {""};
    if (report->command->mirror && !report->compares)
        snprintf(copies.text, sizeof copies.text, "%" PRIu64 " %scopied, ", report->copied,
                 dry ? "to be " : "");
    if (report->moved > 0)
        snprintf(moves.text, sizeof moves.text, "%" PRIu64 " %smoved, ", report->moved,
                 dry ? "to be " : "");
    snprintf(counts.text, sizeof counts.text,
             "%" PRIu64 " %s%s, %.35s%.35s%" PRIu64 " skipped, %" PRIu64 " failed", made,
             dry ? "to be " : "", report->verb, copies.text, moves.text,
             outcomes[CUFLAC_OUTCOME_SKIPPED], outcomes[CUFLAC_OUTCOME_FAILED]);
    bool saves = report->operation == CUFLAC_OPERATION_RECOMPRESS && !dry;
    if (made > 0 && !dry)
        say_figures(report, counts.text, ": ");
    else
        console_say(&report->command->console, SAY_ALL, "%s%s", counts.text,
                    saves ? ": saved 0 bytes" : "");
}

bool report_finish(struct report *report, cuflac_status status)
{
    struct console *console = &report->command->console;
    uint64_t ended = 0;
    for (size_t i = 0; i < sizeof report->outcomes / sizeof *report->outcomes; i++)
        ended += report->outcomes[i];

    console_clear_bar(console);
    if (report->output_error)
        return COMPLAIN(console, "cannot write to standard output: %s",
                        strerror(report->output_error));
    if (status == CUFLAC_ERROR_CANCELLED)
        return COMPLAIN(console, "interrupted, with %" PRIu64 " of %" PRIu64 " files %s",
                        report->outcomes[CUFLAC_OUTCOME_DONE],
                        ended > report->expected ? ended : report->expected, report->verb);
    if (status != CUFLAC_OK &&
        (ended < report->expected || report->outcomes[CUFLAC_OUTCOME_FAILED] == 0))
        return COMPLAIN(console, "%s%s", cuflac_batch_message(report->command->batch),
                        advice_for(cuflac_batch_cause(report->command->batch)));
    if (!is_alone(report))
        summarise(report);
    if (report->pruned > 0)
        console_say(console, SAY_ALL, "%" PRIu64 " %spruned", report->pruned,
                    command_batch_setting(report->command, CUFLAC_BATCH_DRY_RUN) ? "to be " : "");
    if (report->orphans > 0)
        console_say(console, SAY_ALL, "%" PRIu64 " %s no source%s", report->orphans,
                    report->orphans == 1 ? "output has" : "outputs have",
                    command_batch_setting(report->command, CUFLAC_BATCH_PRUNE)
                        ? ""
                        : "; --prune deletes those that cuflac made");
    if (report->passed_over > 0)
        console_say(console, SAY_ALL,
                    "%" PRIu64 " other audio %s passed over; --mirror takes every file",
                    report->passed_over, report->passed_over == 1 ? "file was" : "files were");
    if (report->found_audio && !report->took_audio)
        return COMPLAIN(console, "there is audio, but none of a kind that this command takes");
    return status == CUFLAC_OK && report->outcomes[CUFLAC_OUTCOME_FAILED] == 0;
}
