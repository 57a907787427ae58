/* Reads a whole file or pipe. */
#include "os/pipe.h"

#include "os/path.h"

#include <stdlib.h>

static int read_to_end(file_handle file, size_t limit, char **data, size_t *size)
{
    struct pipe_reader reader = cf_pipe_reader(file, NULL);
    for (size_t capacity = 0; *size <= limit;) {
        if (*size == capacity) {
            capacity = capacity ? 2 * capacity : 1 << 16;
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

int cf_read_all(const char *path, size_t limit, char **data, size_t *size)
{
    file_handle file = STANDARD_INPUT;
    *data = NULL;
    *size = 0;
    int failure = path_is_standard(path) ? 0 : cf_file_open(path, &file);
    failure = failure ? failure : read_to_end(file, limit, data, size);
    if (!path_is_standard(path))
        cf_file_close(file);
    if (failure) {
        free(*data);
        *data = NULL;
    }
    return failure;
}
