/* Small services for the parts of the program. */
#include "cli/command.h"

#include "os/pipe.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_READ = 1 << 16
};

bool strings_add(struct command *command, struct strings *strings, const char *item)
{
    if (strings->count == strings->capacity) {
        size_t capacity = 2 * strings->capacity + 16;
        const char **items = realloc(strings->items, capacity * sizeof *items);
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
static int read_all(file_handle file, size_t limit, char **data, size_t *size)
{
    struct pipe_reader reader = cf_pipe_reader(file, NULL);
    for (size_t capacity = 0; *size <= limit;) {
        if (*size == capacity) {
            capacity = capacity ? 2 * capacity : FIRST_READ;
            char *grown = realloc(*data, capacity);
            if (!grown)
                return ENOMEM;
            *data = grown;
        }
        size_t count;
        int failure = cf_pipe_read(&reader, *data + *size, capacity - *size, &count);
        if (failure || count == 0) {
            (*data)[*size] = '\0';
            return failure;
        }
        *size += count;
    }
    return EFBIG;
}

bool command_read_file(struct command *command, const char *path, size_t limit, char **data,
                       size_t *size)
{
    bool standard = strcmp(path, "-") == 0;
    file_handle file = STANDARD_INPUT;
    int failure = standard ? 0 : cf_file_open(path, &file);
    if (failure)
        return COMPLAIN(&command->console, "%s: cannot open: %s", path, strerror(failure));
    *data = NULL;
    *size = 0;
    failure = read_all(file, limit, data, size);
    if (!standard)
        cf_file_close(file);
    if (!failure)
        return true;
    free(*data);
    return COMPLAIN(&command->console, "%s: cannot read: %s", path, strerror(failure));
}
