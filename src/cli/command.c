/* Small services for the parts of the program. */
#include "cli/command.h"

#include "base/array.h"
#include "os/pipe.h"

bool strings_add(struct command *command, struct strings *strings, const char *item)
{
    return APPEND(strings->items, strings->count, item) ||
           COMPLAIN(&command->console, "out of memory");
}

int64_t command_batch_setting(const struct command *command, int32_t setting)
{
    int64_t value = 0;
    cuflac_batch_get(command->batch, setting, &value);
    return value;
}

bool command_read_file(struct command *command, const char *path, size_t limit, char **data,
                       size_t *size)
{
    char room[MAX_FAILURE_TEXT];
    int failure = cf_read_all(path, limit, data, size);
    return !failure ||
           COMPLAIN(&command->console, "%s: cannot read: %s", path, cf_failure_text(failure, room));
}
