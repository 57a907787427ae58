/* The cuflac program: parses the command, gathers the files, and runs them as one batch. */
#include "cli/inputs/inputs.h"
#include "cli/options/about.h"
#include "os/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * Were a standard descriptor closed, an output could get its number, and our messages with it. The
 * stand-in is open the wrong way, so that using it fails as it would have.
 */
static bool hold_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd)
            return false;
    return true;
}

/* One file can be read while the GPU starts. Many would each report its absence. */
static bool is_one_file(const struct command *command)
{
    struct stat file;
    return command->lists.count == 0 && command->inputs.count == 1 && !command->to_stdout &&
           stat(command->inputs.items[0], &file) == 0 && S_ISREG(file.st_mode);
}

static bool run_files(struct command *command)
{
    struct report report;
    report_start(&report, command);
    if (!gather_inputs(&report))
        return false;

    struct watcher watcher;
    watcher_start(&watcher, command->batch);
    bool encodes = report.operation <= CUFLAC_OPERATION_RECOMPRESS, fine;
    if (encodes && !is_one_file(command) && cuflac_context_start(command->context) != CUFLAC_OK)
        fine = COMPLAIN(&command->console, "%s", cuflac_context_message(command->context));
    else
        fine = report_finish(&report, cuflac_batch_run(command->batch));
    watcher_stop(&watcher);
    return fine;
}

static bool run(struct command *command)
{
    if (command->action == ACTION_FILES)
        return run_files(command);
    if (command->action == ACTION_HELP)
        print_help();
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
    if (!hold_standard_descriptors())
        return EXIT_FAILURE;
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);

    /* A closed pipe and a limit on file size are errors to report like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    /*
     * CUDA starts and ends sooner with a work queue for each of our three streams than with eight.
     */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "3", 0);

    struct command command = {.console.lock = MUTEX_INITIALIZER};
    bool fine = create_handles(&command) && command_parse(&command, argc, argv) && run(&command);

    cuflac_batch_free(command.batch);
    cuflac_encoder_free(command.encoder);
    cuflac_context_free(command.context);
    free(command.inputs.items);
    free(command.lists.items);
    return fine ? EXIT_SUCCESS : EXIT_FAILURE;
}
