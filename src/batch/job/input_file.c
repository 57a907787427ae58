/* Opens an input, reads its range, and watches it for changes. */
#include "batch/job/input_file.h"

#include "formats/export.h"
#include "os/file.h"
#include "os/path.h"
#include "os/wait.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static cuflac_status open_descriptor(struct input_file *source, struct error *error)
{
    /* Without O_NONBLOCK, opening a named pipe would wait where nothing can cancel it. */
    bool standard = path_is_standard(source->path);
    source->fd =
        standard ? STDIN_FILENO : open(source->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (source->fd < 0)
        return FAIL_SYSTEM(error, errno, "cannot open");
    source->is_open = true;
    if (fstat(source->fd, &source->stat) != 0)
        return FAIL_SYSTEM(error, errno, "cannot read");
    if (S_ISDIR(source->stat.st_mode))
        return FAIL_SYSTEM(error, EISDIR, "cannot read");

    if (S_ISREG(source->stat.st_mode)) {
        source->origin = standard ? lseek(source->fd, 0, SEEK_CUR) : 0;
        return CUFLAC_OK;
    }
    /* Until its writer comes, a named pipe reads as empty. */
    TRY(wait_ready(source->fd, POLLIN, source->cancelled, error));
    if (!standard && fcntl(source->fd, F_SETFL, 0) != 0)
        return FAIL_SYSTEM(error, errno, "cannot read");
    return CUFLAC_OK;
}

static struct input_options input_options(const struct input_file *source)
{
    const struct file_settings *settings = source->settings;
    bool encodes = settings->operation == CUFLAC_OPERATION_ENCODE;
    bool tests = settings->operation == CUFLAC_OPERATION_TEST;
    return (struct input_options){
        .raw = settings->raw_input != CUFLAC_RAW_NEVER,
        .raw_refuses_headers = settings->raw_input == CUFLAC_RAW_UNLESS_HEADER,
        .raw_format = settings->raw_format,
        .raw_layout = {settings->raw_big_endian, settings->raw_unsigned},
        .ignore_chunk_sizes = settings->ignore_chunk_sizes,
        .no_tags = !settings->input_tags,
        .decode_through_errors = settings->decode_through_errors && !tests,
        .foreign = encodes ? cf_foreign_mode(settings) : FOREIGN_DROP,
        .warner = source->warner,
        .chained = settings->chained_streams,
        .no_channel_map = !settings->channel_map,
        .charset = settings->charset,
    };
}

static cuflac_status find_range(struct input_file *source, struct error *error)
{
    const struct file_settings *settings = source->settings;
    const struct input_info *info = source->info;
    uint64_t total = info->samples, first, end;
    bool sized = settings->raw_input && settings->raw_size > 0;
    if (sized) {
        size_t stride = pcm_stride(&info->format);
        if ((uint64_t)settings->raw_size % stride != 0)
            return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                        "the stated size is not a multiple of the %zu bytes in a sample", stride);
        total = (uint64_t)settings->raw_size / stride;
    }
    TRY(cf_range_resolve(&settings->range, info, total, &first, &end, error));

    /* Salvage may end before the stated length. A range to the very end still gets every check. */
    if (end == RANGE_END && total > 0 && !settings->decode_through_errors)
        end = total;
    source->stops_early = end != RANGE_END && end != info->samples;
    source->samples = end == RANGE_END ? 0 : end - first;
    source->position = 0;
    return first > 0 ? cf_input_skip(source->input, first, error) : CUFLAC_OK;
}

static cuflac_status read_regular(void *user, uint64_t offset, void *to, size_t size, size_t *count,
                                  struct error *error)
{
    const struct input_file *source = user;
    return cf_check(error,
                    cf_file_read_at(source->fd, (uint64_t)source->origin + offset, to, size, count),
                    "cannot read");
}

static cuflac_status read_pipe(void *user, uint64_t offset, void *to, size_t size, size_t *count,
                               struct error *error)
{
    (void)offset;
    const struct input_file *source = user;
    TRY(wait_ready(source->fd, POLLIN, source->cancelled, error));
    ssize_t got = read(source->fd, to, size);
    *count = (size_t)got;
    return cf_check(error, got < 0 ? errno : 0, "cannot read");
}

static cuflac_status read_header(struct input_file *source, struct error *error)
{
    struct input_options options = input_options(source);
    cf_share_begin(&source->share, source->throttle, &source->stat);
    struct source_io io = {read_regular, source, (uint64_t)(source->stat.st_size - source->origin)};
    if (!S_ISREG(source->stat.st_mode) || source->stat.st_size <= source->origin)
        io = (struct source_io){read_pipe, source, UNKNOWN_SIZE};
    TRY(cf_input_open(&io, &options, &source->input, error));
    source->info = cf_input_info(source->input);

    cf_share_settle(&source->share, cf_blocks_length(&source->info->blocks));
    return find_range(source, error);
}

static void close_input(struct input_file *source)
{
    if (source->input)
        cf_input_close(source->input);
    source->input = NULL;
    source->info = NULL;
    cf_share_settle(&source->share, 0);
}

cuflac_status cf_input_file_open(struct input_file *source, struct error *error)
{
    TRY(open_descriptor(source, error));
    return read_header(source, error);
}

void cf_input_file_close(struct input_file *source)
{
    close_input(source);
    if (source->is_open && !path_is_standard(source->path))
        close(source->fd);
    source->is_open = false;
}

cuflac_status cf_input_file_rewind(struct input_file *source, struct error *error)
{
    close_input(source);
    if (lseek(source->fd, source->origin, SEEK_SET) < 0)
        return FAIL_SYSTEM(error, errno, "cannot read a second time");
    return read_header(source, error);
}

cuflac_status cf_input_file_read(struct input_file *source, uint8_t *pcm, size_t capacity,
                                 size_t *samples, struct error *error)
{
    *samples = 0;
    TRY(check_cancelled(source->cancelled, error));
    if (source->stops_early && capacity > source->samples - source->position)
        capacity = (size_t)(source->samples - source->position);
    if (capacity == 0)
        return CUFLAC_OK;

    uint64_t offset = cf_input_position(source->input);
    cf_share_prefetch(&source->share, source->fd, offset,
                      offset + capacity * pcm_stride(&source->info->format));
    TRY(cf_input_read(source->input, pcm, capacity, samples, error));
    source->position += *samples;
    if (*samples == 0 && source->stops_early)
        return FAIL(error, CUFLAC_ERROR_INPUT, "the input ends %" PRIu64 " samples too soon",
                    source->samples - source->position);
    return CUFLAC_OK;
}

cuflac_status cf_input_file_skip(struct input_file *source, uint64_t samples, struct error *error)
{
    source->position += samples;
    return cf_input_skip(source->input, samples, error);
}

bool cf_input_file_is_flac(const struct input_file *source)
{
    return source->info->container == CONTAINER_FLAC ||
           source->info->container == CONTAINER_OGG_FLAC;
}

bool cf_input_file_is_named(const struct input_file *source)
{
    return S_ISREG(source->stat.st_mode) && !path_is_standard(source->path);
}

uint64_t cf_input_file_bytes(const struct input_file *source)
{
    if (S_ISREG(source->stat.st_mode))
        return (uint64_t)source->stat.st_size;
    return source->input ? cf_input_position(source->input) : 0;
}

static cuflac_status compare_stats(const struct stat *before, const struct stat *now,
                                   struct error *error)
{
    /* The change time also shows a writer that put the old time back, but moves with each link. */
    if (same_file(before, now) && before->st_size == now->st_size &&
        same_time(before->st_mtim, now->st_mtim) &&
        (before->st_nlink != now->st_nlink || same_time(before->st_ctim, now->st_ctim)))
        return CUFLAC_OK;
    return FAIL(error, CUFLAC_ERROR_INPUT, "the input changed while it was read");
}

cuflac_status cf_input_file_check_unchanged(const struct input_file *source, struct error *error)
{
    struct stat now;
    if (!S_ISREG(source->stat.st_mode))
        return CUFLAC_OK;
    if (fstat(source->fd, &now) != 0)
        return FAIL_SYSTEM(error, errno, "cannot read");
    return compare_stats(&source->stat, &now, error);
}

cuflac_status cf_check_unchanged(const char *path, const struct stat *before, struct error *error)
{
    struct stat now;
    if (stat(path, &now) != 0)
        return FAIL_SYSTEM(error, errno, "the input changed while it was read");
    return compare_stats(before, &now, error);
}

bool cf_peek_foreign_container(const char *path, enum container *container)
{
    struct stat file;
    if (path_is_standard(path) || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;

    static const atomic_bool never = false;
    struct file_settings settings = cf_default_file_settings();
    struct input_file source = {.path = path, .settings = &settings, .cancelled = &never};
    struct error ignored;
    bool found = cf_input_file_open(&source, &ignored) == CUFLAC_OK &&
                 cf_export_foreign_container(&source.info->blocks, container);
    cf_input_file_close(&source);
    return found;
}
