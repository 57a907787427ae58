/* Writes to each kind of output, and puts a finished file in place. */
#include "batch/job/output.h"

#include "os/clock.h"
#include "os/folder.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    BUFFER_SIZE = 120 << 10, /* under the size at which malloc maps pages afresh for each file */
    MAX_EXTENSION = 16,
    LIVE_SECONDS = 3,
    SIGNAL_STEPS = 100 / WAIT_STEP_MS
};

static cuflac_status check_write(const struct output *output, int failure, struct error *error)
{
    return cf_check(error, failure, "cannot write %s",
                    output->kind == OUTPUT_STANDARD ? "to standard output" : output->path);
}

static int follow_link(struct output *output)
{
    struct file_info target, standard;
    if (cf_path_info(output->path, &target) != 0)
        return 0;
    output->found = target;

    /* A link such as /dev/stdout leads to standard output. */
    if (cf_file_info(STANDARD_OUTPUT, &standard) == 0 && same_id(target.id, standard.id))
        output->kind = OUTPUT_STANDARD;
    if (output->kind == OUTPUT_STANDARD || target.kind != FILE_REGULAR)
        return 0;
    if (!(output->resolved = malloc(MAX_PATH_SIZE)))
        return ENOMEM;
    int failure = cf_path_resolve(output->path, output->resolved);
    output->path = failure ? output->path : output->resolved;
    return failure;
}

cuflac_status cf_output_examine(struct output **made, const char *path,
                                const atomic_bool *cancelled, struct error *error)
{
    struct output *output = *made = malloc(sizeof *output);
    if (!output)
        return FAIL_MEMORY(error);
    *output = (struct output){.path = path, .staged = {.file = NO_FILE, .cancelled = cancelled}};
    if (path_is_standard(path)) {
        output->kind = OUTPUT_STANDARD;
        return check_write(output, cf_file_info(STANDARD_OUTPUT, &output->found), error);
    }
    if (*path_name(path) == '\0')
        return check_write(output, *path ? EISDIR : ENOENT, error);
    int failure = cf_link_info(path, &output->found);
    if (failure)
        return check_write(output, failure == ENOENT ? 0 : failure, error);

    output->kind = OUTPUT_EXISTING;
    if (output->found.kind == FILE_LINK)
        TRY(check_write(output, follow_link(output), error));
    enum file_kind kind = output->found.kind;
    if (output->kind == OUTPUT_EXISTING && (kind == FILE_PIPE || kind == FILE_DEVICE))
        output->kind = OUTPUT_SPECIAL;
    return check_write(output, kind == FILE_FOLDER ? EISDIR : 0, error);
}

/* NAME.partial.flac, then NAME.2.partial.flac and so on. A long NAME is cut between characters. */
static int name_partial_file(const char *path, const char *extension, unsigned number,
                             char partial[MAX_PATH_SIZE])
{
    const char *stem = path_name(path), *end = path_extension(path);
    char suffix[2 * MAX_EXTENSION + 8], name[MAX_NAME_SIZE];
    int length = number > 1 ? snprintf(suffix, sizeof suffix, ".%u", number) : 0;
    length += snprintf(suffix + length, sizeof suffix - (size_t)length, ".partial%.*s",
                       MAX_EXTENSION, *extension ? extension : ".flac");
    while (end > stem && (end - stem + length >= MAX_NAME_SIZE || (*end & 0xC0) == 0x80))
        end--;
    snprintf(name, sizeof name, "%.*s%s", (int)(end - stem), stem, suffix);
    return cf_path_beside(path, name, partial);
}

static cuflac_status create_partial_file(struct output *output, const char *extension,
                                         bool make_folders, struct error *error)
{
    struct staged *staged = &output->staged;
    if (make_folders)
        TRY(cf_make_folders(output->path, error));
    int failure = EEXIST;
    for (unsigned number = 1; failure == EEXIST; number++) {
        failure = name_partial_file(output->path, extension, number, staged->temporary);
        failure = failure ? failure : cf_staged_create_visible(staged);
    }
    return cf_check(error, failure, "cannot create %s", staged->temporary);
}

cuflac_status cf_output_open(struct output *output, enum output_mode mode, bool make_folders,
                             struct error *error)
{
    struct staged *staged = &output->staged;
    staged->path = output->path;
    output->seekable = is_file_output(output->kind);
    if (output->kind == OUTPUT_STANDARD) {
        staged->file = STANDARD_OUTPUT;
        output->seekable = output->found.kind == FILE_REGULAR && !cf_file_appends(staged->file) &&
                           cf_file_position(staged->file, &output->origin) == 0;
    } else if (output->kind == OUTPUT_SPECIAL) {
        TRY(check_write(output, cf_pipe_open(output->path, staged->cancelled, &staged->file),
                        error));
    } else if (mode == OUTPUT_RECORDING) {
        output->opened_at = seconds_now();
        TRY(create_partial_file(output, path_extension(output->path), make_folders, error));
    } else {
        TRY(cf_staged_create(staged, mode == OUTPUT_PRIVATE, make_folders, error));
    }
    if (!output->seekable && cf_file_is_terminal(staged->file))
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "binary output is not written to a terminal; name a file or use a pipe");
    if (output->seekable && mode != OUTPUT_RECORDING && !(output->buffer = malloc(BUFFER_SIZE)))
        return FAIL_MEMORY(error);
    return CUFLAC_OK;
}

cuflac_status cf_output_open_spool(struct output *output, const char *extension, bool make_folders,
                                   struct error *error)
{
    if (!is_file_output(output->kind))
        output->path = "recording";
    output->kind = OUTPUT_NEW;
    output->is_spool = true;
    output->staged.path = output->path;
    return create_partial_file(output, extension, make_folders, error);
}

static int write_at(struct output *output, uint64_t offset, const uint8_t *data, size_t size)
{
    return cf_file_write_at(output->staged.file, output->origin + offset, data, size);
}

static int empty_buffer(struct output *output)
{
    size_t size = output->buffered;
    output->buffered = 0;
    return write_at(output, output->buffered_at, output->buffer, size);
}

static int write_buffered(struct output *output, const uint8_t *data, size_t size)
{
    /* A position before the buffer wraps to a large number. */
    uint64_t at = output->position - output->buffered_at;
    if (!output->buffer || at > output->buffered || size > BUFFER_SIZE - at) {
        int failure = empty_buffer(output);
        if (failure || !output->buffer || size > BUFFER_SIZE / 2)
            return failure ? failure : write_at(output, output->position, data, size);
        output->buffered_at = output->position;
        at = 0;
    }
    memcpy(output->buffer + at, data, size);
    if (output->buffered < at + size)
        output->buffered = (size_t)at + size;
    return 0;
}

cuflac_status cf_output_write(struct output *output, const uint8_t *data, size_t size,
                              struct error *error)
{
    if (size == 0)
        return CUFLAC_OK;
    int failure = output->seekable
                      ? write_buffered(output, data, size)
                      : cf_pipe_write(output->staged.file, data, size, output->staged.cancelled);
    TRY(check_write(output, failure, error));
    output->position += size;
    if (output->size < output->position)
        output->size = output->position;
    return CUFLAC_OK;
}

cuflac_status cf_output_flush(struct output *output, struct error *error)
{
    int failure = empty_buffer(output);
    free(output->buffer);
    output->buffer = NULL;
    if (!failure && output->kind == OUTPUT_STANDARD && output->seekable)
        failure = cf_file_seek(STANDARD_OUTPUT, output->origin + output->size);
    return check_write(output, failure, error);
}

static cuflac_status sync_file(struct output *output, struct error *error)
{
    if (!output->synced)
        TRY(cf_check(error, cf_file_sync(output->staged.file), "cannot sync %s", output->path));
    output->synced = true;
    return CUFLAC_OK;
}

cuflac_status cf_output_seal(struct output *output, bool sync, struct error *error)
{
    if (sync && is_file_output(output->kind))
        TRY(sync_file(output, error));
    return check_write(output, output->seekable ? cf_file_check_writes(output->staged.file) : 0,
                       error);
}

cuflac_status cf_output_publish(struct output *output, bool replace, struct error *error)
{
    if (!is_file_output(output->kind))
        return CUFLAC_OK;
    if (!replace || output->kind == OUTPUT_NEW) {
        cuflac_status status = cf_staged_publish(&output->staged, error);
        if (status != CUFLAC_ERROR_EXISTS || !replace)
            return status;
    }
    /* Without a sync, a crash could leave neither the old content nor the new. */
    TRY(sync_file(output, error));
    return cf_staged_replace(&output->staged, error);
}

/*
 * A pipe that states its length, and is found bad at once, most likely carried a damaged file. It
 * counts as a live recording if it ran for longer, or if Ctrl+C is what stopped its writer. That
 * signal can reach us a little after the pipe has ended, so we wait briefly for it.
 */
static bool is_worth_keeping(const struct output *output, cuflac_status status)
{
    if (!output->has_recording || !*output->staged.temporary)
        return false;
    if (!output->may_be_from_file || status != CUFLAC_ERROR_INPUT ||
        seconds_now() > output->opened_at + LIVE_SECONDS)
        return true;
    for (int step = 0; step < SIGNAL_STEPS; step++)
        if (cf_wait_step(output->staged.cancelled) != 0)
            return true;
    return false;
}

static void keep_recording(struct output *output, cuflac_status status, struct error *error)
{
    struct staged *staged = &output->staged;
    struct error ignored;
    /* Each write was a whole frame, so cutting off the one that failed leaves a valid stream. */
    if (!output->is_spool)
        cf_file_truncate(staged->file, output->size);
    cf_file_sync(staged->file);
    cf_sync_name(staged->temporary, false, &ignored);
    (void)FAIL_BECAUSE(error, status, CUFLAC_CAUSE_PARTIAL_RECORDING,
                       "%s; the recording so far is kept as %s", error->message, staged->temporary);
}

cuflac_status cf_output_close(struct output *output, cuflac_status status, struct error *error)
{
    if (!output)
        return status;
    struct staged *staged = &output->staged;
    if (staged->file != NO_FILE && output->kind != OUTPUT_STANDARD) {
        if (output->is_spool ? status != CUFLAC_OK : is_worth_keeping(output, status))
            keep_recording(output, status, error);
        else
            cf_staged_discard(staged);
        int failure = cf_file_close(staged->file);
        status = status == CUFLAC_OK ? check_write(output, failure, error) : status;
    }
    free(output->buffer);
    free(output->resolved);
    free(output);
    return status;
}
