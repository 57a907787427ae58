/* Reads lists of files, picks this shard's share, and names each output. */
#include "cli/inputs/inputs.h"

#include "cli/inputs/name_list.h"
#include "cli/inputs/walk.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *const pcm_extensions[] = {".wav", ".wave", ".bwf",  ".rf64", ".bw64",
                                             ".w64", ".aif",  ".aiff", ".aifc", ".caf",
                                             ".au",  ".snd",  NULL};
static const char *const raw_extensions[] = {".raw", ".pcm", NULL};
static const char *const flac_extensions[] = {".flac", ".oga", NULL};

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The length of a path without its extension. */
static size_t stem_length(const char *path)
{
    const char *name = file_name(path), *dot = strrchr(name, '.');
    return dot && dot > name ? (size_t)(dot - path) : strlen(path);
}

/*
 * A file's shard follows from its name alone, so it stays the same as other files come and go, and
 * wherever the tree is mounted. Inputs with one output land together, so the clash is seen, and so
 * do the tracks of an album. Shards in use on many machines rely on this hash: never change it.
 */
static bool in_shard(const struct command *command, const char *name, bool walked)
{
    if (command->shards == 0)
        return true;
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    size_t length = stem_length(name);
    if (command_batch_setting(command, CUFLAC_BATCH_REPLAY_GAIN))
        length = walked ? (size_t)(file_name(name) - name) : 0;

    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++) {
        hash = (hash + (unsigned char)name[i]) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 29;
    }
    return (int64_t)(hash % (uint64_t)command->shards) == command->shard - 1;
}

/* The caller frees it. Null if memory runs out. */
static char *default_output(const struct command *command, const char *input, const char *relative)
{
    const char *front = command->output_prefix ? command->output_prefix : "", *slash = "";
    const char *name = command->output_prefix && command->is_called_flac ? relative : input;
    if (command->output_dir) {
        front = command->output_dir;
        slash = front[strlen(front) - 1] == '/' ? "" : "/";
        name = relative;
    }
    char *output;
    if (asprintf(&output, "%s%s%.*s%s", front, slash, (int)stem_length(name), name,
                 cuflac_batch_extension(command->batch, input)) < 0)
        return NULL;
    return output;
}

static bool add_to_batch(struct report *report, const char *input, const char *output)
{
    struct command *command = report->command;
    if (report->expected++ > 0 && (command->output || command->has_cue_sheet))
        return COMPLAIN(&command->console, "%s",
                        command->output ? "-o names one output; for several files, use --output-dir"
                                        : "--cuesheet describes one input, but there are several");
    if (output && strcmp(output, "-") == 0 && command->json)
        return COMPLAIN(&command->console, "--json needs standard output, so the audio needs -o");
    return cuflac_batch_add(command->batch, input, output) == CUFLAC_OK ||
           COMPLAIN(&command->console, "%s", cuflac_batch_message(command->batch));
}

/* `relative` is the input's place under --output-dir. */
static bool add_file(struct report *report, const char *input, const char *relative)
{
    struct command *command = report->command;
    bool piped = strcmp(input, "-") == 0;
    if (report->operation == CUFLAC_OPERATION_TEST ||
        report->operation == CUFLAC_OPERATION_RECOMPRESS)
        return add_to_batch(report, input, NULL);
    if (piped && command->output_dir)
        return COMPLAIN(&command->console, "standard input has no name for --output-dir; use -o");
    if (command->output || command->to_stdout || piped)
        return add_to_batch(report, input, command->output ? command->output : "-");

    char *output = default_output(command, input, relative);
    bool added =
        output ? add_to_batch(report, input, output) : COMPLAIN(&command->console, "out of memory");
    free(output);
    return added;
}

static bool add_walked(void *user, const char *path, const char *relative, bool first_in_folder)
{
    struct report *report = user;
    if (first_in_folder)
        cuflac_batch_next_album(report->command->batch);
    return !in_shard(report->command, relative, true) || add_file(report, path, relative);
}

/* Adds a file at once, and leaves a folder for the walk, so that the named files are one album. */
static bool add_named(struct report *report, const char *path, struct strings *folders)
{
    struct command *command = report->command;
    struct stat file;
    if (strcmp(path, "-") != 0 && stat(path, &file) == 0 && S_ISDIR(file.st_mode))
        return strings_add(command, folders, path);
    return !in_shard(command, command->output_dir ? file_name(path) : path, false) ||
           add_file(report, path, file_name(path));
}

/* Cuts a list into names. It stays in `texts`, since the folders among them are only borrowed. */
static bool read_list(struct report *report, const char *path, struct strings *texts,
                      struct strings *folders)
{
    struct command *command = report->command;
    char *text;
    size_t size;
    if (!command_read_file(command, path, SIZE_MAX, &text, &size))
        return false;
    if (!strings_add(command, texts, text)) {
        free(text);
        return false;
    }
    struct name_list list;
    const char *problem = name_list_start(&list, text, size, command->null_separated);
    if (problem)
        return COMPLAIN(&command->console, "%s: %s", path, problem);
    for (const char *name; (name = name_list_next(&list));)
        if (!add_named(report, name, folders))
            return false;
    return true;
}

static bool walk_folders(struct report *report, const struct strings *folders)
{
    struct command *command = report->command;
    struct walker walker = {flac_extensions, add_walked, report};
    if (report->operation == CUFLAC_OPERATION_ENCODE)
        walker.extensions = command->raw_given ? raw_extensions : pcm_extensions;

    uint64_t before = report->expected;
    if (!walk(report, folders, &walker))
        return false;
    if (folders->count > 0 && report->expected == before && command->shards == 0)
        (void)COMPLAIN(&command->console, "warning: found no %s under %s%s",
                       walker.extensions == flac_extensions  ? "FLAC files"
                       : walker.extensions == raw_extensions ? ".raw or .pcm files"
                                                             : "files to encode",
                       folders->items[0], folders->count > 1 ? " or the other folders" : "");
    return true;
}

bool gather_inputs(struct report *report)
{
    const struct command *command = report->command;
    struct strings folders = {0}, texts = {0};
    bool fine = true;
    for (size_t i = 0; fine && i < command->inputs.count; i++)
        fine = add_named(report, command->inputs.items[i], &folders);
    for (size_t i = 0; fine && i < command->lists.count; i++)
        fine = read_list(report, command->lists.items[i], &texts, &folders);
    fine = fine && walk_folders(report, &folders);

    for (size_t i = 0; i < texts.count; i++)
        free((char *)texts.items[i]);
    free(texts.items);
    free(folders.items);
    return fine;
}
