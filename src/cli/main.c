/* The cuflac program: parses the command, gathers the files, and runs them as one batch. */
#include "cli/ending.h"
#include "cli/inputs/inputs.h"
#include "cli/options/options.h"
#include "os/file.h"
#include "os/signals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How long an interrupted batch may take to end, before the process ends anyway. */
enum {
    GRACE_MS = 700,
    RECORDING_GRACE_MS = 60000 /* to encode all that was read, and to sync it */
};

/*
 * One file can be read while the GPU starts. With many files the GPU is started first, so that a
 * failure to start it is reported only once.
 */
static bool is_one_file(const struct command *command)
{
    struct file_info file;
    return command->lists.count == 0 && command->inputs.count == 1 && !command->to_stdout &&
           cf_path_info(command->inputs.items[0], &file) == 0 && file.kind == FILE_REGULAR;
}

static void interrupt(void *batch)
{
    cuflac_batch_cancel(batch);
}

static bool run_files(struct command *command)
{
    struct report report;
    report_start(&report, command);
    bool has_pipe;
    if (!gather_inputs(&report, &has_pipe))
        return false;

    struct watcher watcher = {.interrupt = interrupt,
                              .user = command->batch,
                              .grace_ms = has_pipe ? RECORDING_GRACE_MS : GRACE_MS};
    cf_watcher_start(&watcher);
    bool encodes = report.operation <= CUFLAC_OPERATION_RECOMPRESS, fine;
    if (encodes && !is_one_file(command) && cuflac_context_start(command->context) != CUFLAC_OK)
        fine = COMPLAIN(&command->console, "%s", cuflac_context_message(command->context));
    else
        fine = report_finish(&report, cuflac_batch_run(command->batch));
    cf_watcher_stop(&watcher);
    return fine;
}

static bool run(struct command *command)
{
    if (command->action == ACTION_FILES)
        return run_files(command);
    if (command->action == ACTION_HELP)
        print_help(command->wants_brief_help);
    else if (command->action == ACTION_VERSION)
        printf("cuflac %s\n", cuflac_version());
    else if (!(command->action == ACTION_DEVICES ? print_devices : print_benchmark)(command))
        return false;
    return fflush(stdout) == 0 ||
           COMPLAIN(&command->console, "cannot write to standard output: %s", strerror(errno));
}

static bool create_handles(struct command *command)
{
    cuflac_status status = cuflac_context_new(&command->context);
    if (status == CUFLAC_OK)
        status = cuflac_encoder_new(command->context, &command->encoder);
    if (status == CUFLAC_OK)
        status = cuflac_batch_new(command->encoder, &command->batch);
    return status == CUFLAC_OK || COMPLAIN(&command->console, "%s", cuflac_status_text(status));
}

int main(int argc, char **argv)
{
    if (!cf_prepare_process(&argc, &argv))
        return EXIT_FAILURE;
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);

    /* CUDA starts and ends sooner with four work queues than with its default of eight. */
    cf_default_environment("CUDA_DEVICE_MAX_CONNECTIONS", "4");

    struct command command = {.console.lock = MUTEX_INITIALIZER};
    bool fine = create_handles(&command) && command_parse(&command, argc, argv) && run(&command);

    int status = fine ? EXIT_SUCCESS : EXIT_FAILURE;
    cuflac_batch_free(command.batch);
    cuflac_encoder_free(command.encoder);
    free_context_or_exit(command.context, status);
    free(command.inputs.items);
    free(command.lists.items);
    return status;
}
