/*
 * A group is a few clips that one thread begins together before it waits for any of them. That
 * fills a GPU's batches and the lanes of MD5 with few threads.
 */
#ifndef CUFLAC_API_GROUP_H
#define CUFLAC_API_GROUP_H

#include "base/error.h"

#include <stdatomic.h>
#include <stdbool.h>

enum {
    GROUP_CLIPS = 16
};

/* The handle that a call on many clips was made with. It is an encoder or a decoder. */
struct model {
    cuflac_encoder *encoder;
    cuflac_decoder *decoder;
    cuflac_context *context;
    struct error *error;
    const atomic_bool *cancelled;
    bool asks_for_room; /* a clip with no capacity gets a second pass, once its size is known */
};

/* Memory that a series uses again and again, since the first write to a page is slow. */
struct scratch {
    struct scratch *next;
    size_t size;
    uint8_t bytes[];
};

struct group {
    cuflac_clip clips[GROUP_CLIPS];
    bool is_due[GROUP_CLIPS]; /* whether the next pass works on the clip */
    size_t count;
    uint64_t weight;
    bool is_second_pass;

    /* The first pass encodes the clips that have no room into `scratch`. The second copies them. */
    struct scratch *scratch;
    const uint8_t *streams[GROUP_CLIPS];

    struct group *next;
};

/* One thread's copies of the model, one for each clip of a group, made when they are needed. */
struct coders {
    const struct model *model;
    void (*on_progress)(void *user); /* called often during the work; may be null */
    void *user;
    cuflac_encoder *encoders[GROUP_CLIPS];
    cuflac_decoder *decoders[GROUP_CLIPS];
};

/* Makes one pass over the group, and gives each clip that was due its status. */
void cf_group_run(struct group *group, struct coders *coders);

void cf_coders_free(struct coders *coders);

/* Sets the clip's status, cause and message. `error` is read only after a failure. */
void cf_clip_conclude(cuflac_clip *clip, cuflac_status status, const struct error *error);

#endif
