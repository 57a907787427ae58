/* What a daemon counts on: a loaded library has done nothing yet, and works after a fork. */
#include <cuflac.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int has_line_with(const char *path, const char *words)
{
    char line[4096];
    int found = 0;
    FILE *file = fopen(path, "r");
    while (file && !found && fgets(line, sizeof line, file))
        found = strstr(line, words) != NULL;
    if (file)
        fclose(file);
    return found;
}

static int has_signal_handler(void)
{
    struct sigaction action;
    for (int number = 1; number < SIGRTMIN; number++)
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
            action.sa_handler != SIG_IGN)
            return 1;
    return 0;
}

static int fail(const char *cause)
{
    fprintf(stderr, "%s\n", cause);
    return 1;
}

/* usage: after_load INPUT CHILD_OUTPUT PARENT_OUTPUT */
int main(int argc, char **argv)
{
    cuflac_encoder *encoder;
    if (argc != 4 || cuflac_encoder_new(NULL, &encoder) != CUFLAC_OK)
        return fail("no encoder");
    if (!has_line_with("/proc/self/status", "Threads:\t1\n"))
        return fail("a thread has started");
    if (has_line_with("/proc/self/maps", "libcuda."))
        return fail("the driver is loaded");

    pid_t child = fork();
    if (child < 0 || cuflac_encode_file(encoder, argv[1], argv[child ? 3 : 2]) != CUFLAC_OK)
        return fail(cuflac_encoder_message(encoder));
    cuflac_encoder_free(encoder);
    if (has_signal_handler())
        return fail("a signal handler is installed");
    int status = 0;
    return child > 0 && (waitpid(child, &status, 0) != child || status != 0);
}
