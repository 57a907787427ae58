/* A batch's files, and what must be known of them together before any is touched. */
#ifndef CUFLAC_BATCH_LIST_H
#define CUFLAC_BATCH_LIST_H

#include "batch/file_settings.h"
#include "batch/result.h"

enum conflict {
    CONFLICT_NONE,
    CONFLICT_REPEATED,       /* an earlier entry has the same input and output */
    CONFLICT_SHARED_OUTPUT,  /* `other` has the same output */
    CONFLICT_OUTPUT_IS_INPUT /* the output is the input of `other` */
};

struct entry {
    char *input; /* owns `output` too */
    const char *output;
    uint64_t size;
    uint32_t other;
    uint8_t conflict;
    bool starts_album;
};

/* All zero is an empty list. */
struct list {
    struct entry *entries;
    size_t count, capacity;
    bool album_ended;

    /* From the survey. */
    uint64_t bytes;
    bool has_pipe; /* so that `bytes` is not all */
    bool in_order; /* standard input or output is used, so files go one at a time */
};

cuflac_status cf_list_add(struct list *list, const char *input, const char *output,
                          struct error *error);

/* Finds each entry's size and conflict. Changes no file. */
cuflac_status cf_list_survey(struct list *list, const struct file_settings *settings,
                             const atomic_bool *cancelled, struct error *error);

/* Starts an entry's result. Returns false if its conflict has settled the result already. */
bool cf_list_begin(const struct list *list, size_t index, struct cuflac_result *result);

void cf_list_clear(struct list *list);

#endif
