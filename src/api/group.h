/*
 * A group is a few clips that one thread begins together before it waits for any of them. That
 * fills a GPU's batches and the lanes of MD5 with few threads.
 */
#ifndef CUFLAC_API_GROUP_H
#define CUFLAC_API_GROUP_H

#include "base/error.h"
#include "pipeline/runners.h"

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
    bool asks_for_room; /* for a clip with no capacity, once its size is known */
};

/* A clip whose status is a failure is left alone. */
struct group {
    struct link link;
    cuflac_clip clips[GROUP_CLIPS];
    size_t count;
};

/* What one thread needs to run groups. All but the first four fields start as zeros. */
struct coders {
    const struct model *model;
    void (*on_progress)(void *user); /* called often during the work */

    /* Offers room to each clip for which lacks_room holds. One that gets some has no failure. */
    void (*ask_for_room)(void *user, struct group *group);
    void *user;

    /* Copies of the model, one for each clip of a group. */
    cuflac_encoder *encoders[GROUP_CLIPS];
    cuflac_decoder *decoders[GROUP_CLIPS];

    /* Holds the streams that have no room yet. It is kept, since new pages are slow to write to. */
    uint8_t *scratch;
    size_t scratch_size;
};

static inline bool lacks_room(const cuflac_clip *clip)
{
    return clip->status == CUFLAC_ERROR_NO_ROOM && clip->capacity == 0;
}

/* Gives each clip its result and its status. */
void cf_group_run(struct group *group, struct coders *coders);

void cf_coders_free(struct coders *coders);

/* Sets the clip's status, cause and message. `error` is read only after a failure. */
void cf_clip_conclude(cuflac_clip *clip, cuflac_status status, const struct error *error);

#endif
