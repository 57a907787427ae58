/* Prints --help from the table of options, --list-devices and --benchmark. */
#include "cli/options/options.h"

#include "cli/report/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    HELP_COLUMN = 30,
    LINE_WIDTH = 79
};

static void print_option(const struct option *option)
{
    int width = option->short_name ? printf("  -%s, ", option->short_name) : printf("      ");
    width += printf("--%s", option->name);
    if (option->argument)
        width += printf("=%s", option->argument);
    if (width + 2 > HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

/* Prints a run of options that have no help, as a paragraph. Returns the last. */
static const struct option *print_names(const struct option *option)
{
    for (int width = 0;; option++) {
        if (width + (int)strlen(option->name) + 4 > LINE_WIDTH) {
            putchar('\n');
            width = 0;
        }
        width += printf("  --%s", option->name);
        if (!option[1].name || option[1].help) {
            putchar('\n');
            return option;
        }
    }
}

void print_help(bool is_brief)
{
    puts("Usage: cuflac [OPTION]... FILE_OR_FOLDER...\n"
         "Encodes WAV, AIFF and other lossless audio as FLAC, on the GPU or the CPU, and\n"
         "verifies it. Takes flac's options. The name - is standard input or output.\n"
         "\n"
         "  cuflac song.wav                                   writes song.flac\n"
         "  cuflac music --output-dir flac --skip-existing    converts a whole tree\n"
         "  cuflac --recompress -10 flac                      shrinks a collection\n"
         "\n"
         "  -0 ... -8                   from fast to small (default: -8)\n"
         "  -9, -10                     smaller still, with variable block sizes\n"
         "  -11                         the smallest; needs --lax");
    for (const struct option *option = options; option->name; option++) {
        if (option->target == HEADING && is_brief) {
            puts("cuflac --help lists all the options.");
            return;
        }
        if (option->target == HEADING)
            printf("\n%s:\n", option->help);
        else if (!option->help)
            option = print_names(option);
        else if (option->target != TO_REFUSAL)
            print_option(option);
    }
    puts("\nThe exit status is 0 if no file failed, and otherwise 1. See also: man cuflac");
}

static bool print_device(cuflac_context *context, int32_t device)
{
    static const struct {
        const char *label, *unit;
        int32_t property;
        int64_t divisor;
    } rows[] = {
        {"memory", " MiB", CUFLAC_DEVICE_MEMORY, 1 << 20},
        {"clock", " MHz", CUFLAC_DEVICE_CLOCK, 1000},
        {"multiprocessors", "", CUFLAC_DEVICE_MULTIPROCESSORS, 1},
        {"threads per block", "", CUFLAC_DEVICE_THREADS_PER_BLOCK, 1},
        {"registers per block", "", CUFLAC_DEVICE_REGISTERS_PER_BLOCK, 1},
        {"shared memory per block", " KiB", CUFLAC_DEVICE_SHARED_MEMORY_PER_BLOCK, 1 << 10},
        {"warp size", "", CUFLAC_DEVICE_WARP_SIZE, 1},
    };
    char name[256];
    int64_t major, minor, value;
    if (cuflac_device_name(context, device, name, sizeof name) != CUFLAC_OK ||
        cuflac_device_get(context, device, CUFLAC_DEVICE_CAPABILITY_MAJOR, &major) != CUFLAC_OK ||
        cuflac_device_get(context, device, CUFLAC_DEVICE_CAPABILITY_MINOR, &minor) != CUFLAC_OK)
        return false;

    printf("GPU %" PRId32 ": ", device);
    text_print(stdout, name);
    printf("\n  %-25s%" PRId64 ".%" PRId64 "\n", "compute capability", major, minor);
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (cuflac_device_get(context, device, rows[i].property, &value) != CUFLAC_OK)
            return false;
        printf("  %-25s%" PRId64 "%s\n", rows[i].label, value / rows[i].divisor, rows[i].unit);
    }
    return true;
}

bool print_devices(struct command *command)
{
    int32_t count = 0;
    if (cuflac_device_count(command->context, &count) != CUFLAC_OK)
        printf("GPU: none (%s)\n", cuflac_context_message(command->context));
    for (int32_t device = 0; device < count; device++)
        if (!print_device(command->context, device))
            return COMPLAIN(&command->console, "GPU %" PRId32 ": %s", device,
                            cuflac_context_message(command->context));
    const char *libflac = cuflac_gpu_libflac_version();
    if (*libflac || count > 0)
        printf("  %-25s%s\n", "libFLAC", *libflac ? libflac : "none, so the CPU verifies");
    printf("CPU\n  %-25s%" PRId32 "\n  %-25s%s\n", "cores", cuflac_cpu_cores(), "instruction set",
           cuflac_cpu_instruction_set());
    return true;
}

static void print_figure(void *user, const char *name, double value, const char *unit)
{
    (void)user;
    printf("  %-36s%8.*f %s\n", name, value < 100 ? 1 : 0, value, unit);
    fflush(stdout);
}

bool print_benchmark(struct command *command)
{
    int64_t level = 0, threads = 0;
    cuflac_encoder_get(command->encoder, CUFLAC_LEVEL, &level);
    cuflac_context_get(command->context, CUFLAC_CONTEXT_THREADS, &threads);
    printf("Level %" PRId64 " with -j %" PRId64 ", on 16-bit stereo PCM\n", level, threads);
    if (cuflac_benchmark(command->encoder, print_figure, NULL) != CUFLAC_OK)
        return COMPLAIN(&command->console, "%s%s", cuflac_encoder_message(command->encoder),
                        advice_for(cuflac_encoder_cause(command->encoder)));
    return print_devices(command);
}
