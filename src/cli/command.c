/* Small services for the parts of the program. */
#include "cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_READ = 1 << 16
};

bool strings_add(struct command *command, struct strings *strings, const char *item)
{
    if (strings->count == strings->capacity) {
        size_t capacity = 2 * strings->capacity + 16;
        const char **items = reallocarray(strings->items, capacity, sizeof *items);
        if (!items)
            return COMPLAIN(&command->console, "out of memory");
        strings->items = items;
        strings->capacity = capacity;
    }
    strings->items[strings->count++] = item;
    return true;
}

int64_t command_batch_setting(const struct command *command, int32_t setting)
{
    int64_t value = 0;
    cuflac_batch_get(command->batch, setting, &value);
    return value;
}

/* Returns an errno, or 0. */
static int read_all(int fd, size_t limit, char **data, size_t *size)
{
    for (size_t capacity = 0; *size <= limit;) {
        if (*size == capacity) {
            capacity = capacity ? 2 * capacity : FIRST_READ;
            char *grown = realloc(*data, capacity);
            if (!grown)
                return ENOMEM;
            *data = grown;
        }
        ssize_t count = read(fd, *data + *size, capacity - *size);
        if (count == 0) {
            (*data)[*size] = '\0';
            return 0;
        }
        if (count < 0 && errno != EINTR)
            return errno;
        *size += count > 0 ? (size_t)count : 0;
    }
    return EFBIG;
}

bool command_read_file(struct command *command, const char *path, size_t limit, char **data,
                       size_t *size)
{
    bool standard = strcmp(path, "-") == 0;
    int fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return COMPLAIN(&command->console, "%s: cannot open: %s", path, strerror(errno));
    *data = NULL;
    *size = 0;
    int failure = read_all(fd, limit, data, size);
    if (!standard)
        close(fd);
    if (!failure)
        return true;
    free(*data);
    return COMPLAIN(&command->console, "%s: cannot read: %s", path, strerror(failure));
}
