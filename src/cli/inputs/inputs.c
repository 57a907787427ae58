/* Reads lists of files, picks this shard's share, and names each output. */
#include "cli/inputs/inputs.h"

#include "base/names.h"
#include "cli/inputs/name_list.h"
#include "os/path.h"

#include <stdio.h>
#include <stdlib.h>

/* What is asked of a file. */
enum request {
    TAKE_IT,
    TAKE_IF_LOSSLESS, /* only its content tells whether it is wanted */
    TAKE_TRACKS       /* it is a cue sheet, or is wanted only if it has one */
};

struct gathering {
    struct report *report;
    struct command *command;
    struct strings folders; /* to be walked once the named files are in */
    struct strings lists;   /* the text of each, from which the names of folders are borrowed */
    uint64_t found;         /* files, of all shards */
    enum name_kind wanted;  /* in a walk */
    bool has_pipe;
};

/*
 * A file's shard follows from its name alone, so it stays the same as other files come and go, and
 * wherever the tree is mounted. The tracks of an album land together. Shards in use on many
 * machines rely on this hash: never change it.
 */
static bool in_shard(const struct command *command, const char *name, bool walked)
{
    if (command->shards == 0)
        return true;
    while (name[0] == '.' && is_separator(name[1]))
        name += 2;
    size_t length = (size_t)(path_extension(name) - name);
    if (command_batch_setting(command, CUFLAC_BATCH_REPLAY_GAIN))
        length = !walked           ? 0
                 : command->mirror ? album_folder_length(name)
                                   : (size_t)(path_name(name) - name);

    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++) {
        hash = (hash + (unsigned char)(is_separator(name[i]) ? '/' : name[i])) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 29;
    }
    return (int64_t)(hash % (uint64_t)command->shards) == command->shard - 1;
}

/* The caller frees it. Null if memory runs out. For tracks, it is the folder that they go to. */
static char *default_output(const struct command *command, const char *input, const char *relative,
                            bool as_tracks)
{
    const char *front = command->output_prefix ? command->output_prefix : "", *slash = "";
    const char *name = command->output_prefix && command->is_called_flac ? relative : input;
    if (command->output_dir) {
        front = command->output_dir;
        slash = cf_path_separator(front);
        name = relative;
    }
    const char *end = as_tracks ? path_name(name) : path_extension(name);
    const char *extension = !as_tracks               ? cuflac_batch_extension(command->batch, input)
                            : !*front && end == name ? "./"
                                                     : "";
    size_t size = strlen(front) + strlen(slash) + strlen(name) + strlen(extension) + 1;
    char *output = malloc(size);
    if (output)
        snprintf(output, size, "%s%s%.*s%s", front, slash, (int)(end - name), name, extension);
    return output;
}

static bool add_to_batch(struct report *report, const char *input, const char *output,
                         enum request request)
{
    struct command *command = report->command;
    if (report->expected++ > 0 && (command->output || command->has_cue_sheet))
        return COMPLAIN(&command->console, "%s",
                        command->output ? "-o names one output; for several files, use --output-dir"
                                        : "--cuesheet describes one input, but there are several");
    if (output && path_is_standard(output) && command->json)
        return COMPLAIN(&command->console, "--json needs standard output, so the audio needs -o");
    return (request == TAKE_IF_LOSSLESS ? cuflac_batch_add_if_lossless : cuflac_batch_add)(
               command->batch, input, output) == CUFLAC_OK ||
           COMPLAIN(&command->console, "%s", cuflac_batch_message(command->batch));
}

/* `relative` is the input's place under --output-dir. */
static bool add_file(struct gathering *gathering, const char *input, const char *relative,
                     bool is_ours, enum request request)
{
    struct report *report = gathering->report;
    struct command *command = gathering->command;
    bool piped = path_is_standard(input), as_tracks = request == TAKE_TRACKS;
    gathering->found++;
    report->took_audio |= !is_ours;
    if (report->operation == CUFLAC_OPERATION_TEST ||
        report->operation == CUFLAC_OPERATION_RECOMPRESS)
        return !is_ours || add_to_batch(report, input, NULL, request);
    if (piped && command->output_dir)
        return COMPLAIN(&command->console, "standard input has no name for --output-dir; use -o");
    bool splits = as_tracks || command_batch_setting(command, CUFLAC_BATCH_SPLIT);
    const char *prefix = command->output_prefix;
    if (splits && (command->output || command->to_stdout || command->has_cue_sheet ||
                   (prefix && *path_name(prefix))))
        return COMPLAIN(
            &command->console,
            "tracks are named by their own cue sheet; give them a folder with --output-dir");
    report->sums_up |= splits || command->mirror;
    if (command->output || command->to_stdout || piped)
        return !is_ours ||
               add_to_batch(report, input, command->output ? command->output : "-", request);

    /* Each shard knows the others' files, so that all of them refuse a clash between two. */
    char *output = default_output(command, input, relative, as_tracks);
    bool added = output && is_ours
                     ? add_to_batch(report, input, output, request)
                     : (output && !cuflac_batch_reserve(command->batch, input, output)) ||
                           COMPLAIN(&command->console, "out of memory");
    free(output);
    return added;
}

static bool add_walked(void *user, const char *path, const char *relative, bool is_output)
{
    struct gathering *gathering = user;
    struct report *report = gathering->report;
    const struct command *command = gathering->command;
    enum name_kind kind = cf_name_kind(path_name(path));
    bool is_ours = in_shard(command, relative, true);
    bool splits = command_batch_setting(command, CUFLAC_BATCH_SPLIT);
    if (cf_name_is_our_own(path_name(path)) ||
        (is_output && (command->mirror || kind != gathering->wanted)))
        return true;
    if (command->mirror || kind == gathering->wanted)
        return add_file(gathering, path, relative, is_ours, TAKE_IT);

    /* Other codecs are tested, and are converted where that leaves no second copy beside them. */
    bool is_converted = gathering->wanted == NAME_PCM && kind > NAME_FLAC &&
                        command_batch_setting(command, CUFLAC_BATCH_DELETE_INPUT);
    if (is_converted || (report->operation == CUFLAC_OPERATION_TEST && kind >= NAME_PCM))
        return add_file(gathering, path, relative, is_ours, TAKE_IF_LOSSLESS);
    if (splits && (kind >= NAME_PCM || kind == NAME_DISC_IMAGE))
        return add_file(gathering, path, relative, is_ours, TAKE_TRACKS);
    if (is_ours)
        report_passed_over(report, path);
    return true;
}

static bool add_folder(struct gathering *gathering, const char *path)
{
    struct command *command = gathering->command;
    if (command->mirror && is_one_folder(path, command->output_dir))
        return COMPLAIN(&command->console, "%s: a folder cannot be its own mirror", path);
    return strings_add(command, &gathering->folders, path);
}

/* Adds a file at once, and leaves a folder for the walk, so that the named files are one album. */
static bool add_named(struct gathering *gathering, const char *path)
{
    struct command *command = gathering->command;
    struct file_info file;
    if (path_is_standard(path))
        cf_file_info(STANDARD_INPUT, &file);
    else if (cf_path_info(path, &file) == 0 && file.kind == FILE_FOLDER)
        return add_folder(gathering, path);
    gathering->has_pipe |= file.kind == FILE_PIPE || file.kind == FILE_DEVICE;
    return add_file(gathering, path, path_name(path),
                    in_shard(command, command->output_dir ? path_name(path) : path, false),
                    gathering->wanted == NAME_PCM && cf_name_kind(path_name(path)) == NAME_CUE_SHEET
                        ? TAKE_TRACKS
                        : TAKE_IT);
}

static bool read_list(struct gathering *gathering, const char *path)
{
    struct command *command = gathering->command;
    char *text;
    size_t size;
    if (!command_read_file(command, path, SIZE_MAX, &text, &size))
        return false;
    if (!strings_add(command, &gathering->lists, text)) {
        free(text);
        return false;
    }
    struct name_list list;
    const char *problem = name_list_start(&list, text, size, command->null_separated);
    if (problem)
        return COMPLAIN(&command->console, "%s: %s", path, problem);
    for (const char *name; (name = name_list_next(&list));)
        if (!add_named(gathering, name))
            return false;
    return true;
}

static bool walk_folders(struct gathering *gathering)
{
    struct report *report = gathering->report;
    struct command *command = gathering->command;
    const struct strings *folders = &gathering->folders;
    const char *nothing = gathering->wanted == NAME_FLAC  ? "found no FLAC files"
                          : gathering->wanted == NAME_RAW ? "found no .raw or .pcm files"
                                                          : "found no files to encode";
    uint64_t before = gathering->found;
    const char *doubtful = NULL;
    if (!walk(report, folders, add_walked, gathering, &doubtful))
        return false;
    if (doubtful && command_batch_setting(command, CUFLAC_BATCH_PRUNE)) {
        cuflac_batch_set(command->batch, CUFLAC_BATCH_PRUNE, 0);
        report_failure(report, doubtful,
                       "nothing is pruned, since it is empty or partly unreadable");
    } else if (folders->count > 0 && gathering->found == before) {
        report_warning(report, folders->count > 1 ? "the folders" : folders->items[0], nothing);
    } else if (gathering->found == 0 && report->operation == CUFLAC_OPERATION_TEST) {
        report_warning(report, command->lists.items[0], nothing);
    }
    return true;
}

bool gather_inputs(struct report *report, bool *has_pipe)
{
    struct command *command = report->command;
    struct gathering gathering = {.report = report, .command = command, .wanted = NAME_FLAC};
    if (report->operation == CUFLAC_OPERATION_ENCODE)
        gathering.wanted = command->raw_given ? NAME_RAW : NAME_PCM;
    bool fine = true;
    for (size_t i = 0; fine && i < command->inputs.count; i++)
        fine = add_named(&gathering, command->inputs.items[i]);
    for (size_t i = 0; fine && i < command->lists.count; i++)
        fine = read_list(&gathering, command->lists.items[i]);
    fine = fine && walk_folders(&gathering);

    for (size_t i = 0; i < gathering.lists.count; i++)
        free((char *)gathering.lists.items[i]);
    free(gathering.lists.items);
    free(gathering.folders.items);
    *has_pipe = gathering.has_pipe;
    return fine;
}
