/* A list of file names, as people and programs save one. */
#ifndef CUFLAC_CLI_INPUTS_NAME_LIST_H
#define CUFLAC_CLI_INPUTS_NAME_LIST_H

#include <stdbool.h>
#include <stddef.h>

struct name_list {
    char *next, *end;
    bool null_separated;
};

/* `text` has a null behind it, and is cut up in place. Returns what is wrong with it, or null. */
const char *name_list_start(struct name_list *list, char *text, size_t size, bool null_separated);

/* The next name, or null at the end. */
const char *name_list_next(struct name_list *list);

#endif
