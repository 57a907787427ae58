/*
 * Encodes or decodes a group of clips on one thread. The last clip is ended first, so that the
 * thread sleeps only once.
 */
#include "api/group.h"

#include "api/decoder.h"
#include "api/encoder.h"
#include "api/memory.h"
#include "os/cancel.h"

#include <stdio.h>
#include <stdlib.h>

void cf_clip_conclude(cuflac_clip *clip, cuflac_status status, const struct error *error)
{
    clip->status = status;
    clip->cause = status ? error->cause : CUFLAC_CAUSE_OTHER;
    clip->message[0] = '\0';
    if (status)
        snprintf(clip->message, sizeof clip->message, "%.*s", (int)sizeof clip->message - 1,
                 error->message);
}

static void ask_for_room(struct group *group, const struct coders *coders)
{
    bool is_needed = false;
    for (size_t i = 0; i < group->count; i++)
        is_needed |= lacks_room(&group->clips[i]);
    if (is_needed && coders->model->asks_for_room)
        coders->ask_for_room(coders->user, group);
}

/* ---- Handles ---- */

static int32_t follow_encoding(void *user, uint64_t samples, uint64_t total, uint64_t bytes)
{
    (void)samples;
    (void)total;
    (void)bytes;
    const struct coders *coders = user;
    coders->on_progress(coders->user);
    return *coders->model->cancelled;
}

static cuflac_status make_handle(struct coders *coders, size_t i, struct error *error)
{
    const struct model *model = coders->model;
    TRY(check_cancelled(model->cancelled, error));
    if (model->encoder && !coders->encoders[i]) {
        TRY(cf_encoder_copy(model->encoder, &coders->encoders[i], error));
        cuflac_encoder_set_progress_callback(coders->encoders[i], follow_encoding, coders);
        coders->encoders[i]->series_cancelled = model->cancelled;
    }
    if (model->decoder && !coders->decoders[i]) {
        if (cuflac_decoder_new(model->context, &coders->decoders[i]) != CUFLAC_OK)
            return FAIL_MEMORY(error);
        coders->decoders[i]->settings = model->decoder->settings;
        coders->decoders[i]->model = model->decoder;
    }
    return CUFLAC_OK;
}

void cf_coders_free(struct coders *coders)
{
    for (size_t i = 0; i < GROUP_CLIPS; i++) {
        cuflac_encoder_free(coders->encoders[i]);
        cuflac_decoder_free(coders->decoders[i]);
    }
    free(coders->scratch);
}

/* ---- Encoding ---- */

static cuflac_status fail_room(cuflac_encoder *encoder)
{
    return FAIL(&encoder->error, CUFLAC_ERROR_NO_ROOM, "there is no room for the stream");
}

/* Gives the encoder the clip's format and tags. A clip with no room gets its bound, and fails. */
static cuflac_status set_up_encoder(cuflac_encoder *encoder, cuflac_clip *clip)
{
    clip->flac_size = 0;
    TRY(cuflac_encoder_set(encoder, CUFLAC_CHANNELS, clip->channels));
    TRY(cuflac_encoder_set(encoder, CUFLAC_BITS_PER_SAMPLE, clip->bits_per_sample));
    TRY(cuflac_encoder_set(encoder, CUFLAC_SAMPLE_RATE, clip->sample_rate));
    for (const char *const *tag = clip->tags; tag && *tag; tag += 2)
        TRY(cuflac_encoder_add_tag(encoder, tag[0], tag[1]));
    if (clip->capacity > 0)
        return CUFLAC_OK;
    TRY(cuflac_encoder_bound(encoder, clip->samples, &clip->flac_size));
    return fail_room(encoder);
}

/*
 * A clip that lacks room starts its stream in the scratch, until its size is known. A short clip's
 * frames are then still in the pipeline, and go straight to the room that it gets.
 */
struct loan {
    uint8_t *scratch; /* or null, if the clip has come with room */
    size_t written;
    bool is_running;
};

static void lend_scratch(struct group *group, struct coders *coders, struct loan loans[])
{
    size_t size = 0;
    for (size_t i = 0; i < group->count; i++)
        size += lacks_room(&group->clips[i]) ? group->clips[i].flac_size : 0;
    if (coders->scratch_size < size) {
        free(coders->scratch);
        size += size / 2; /* so that it fits later groups too */
        coders->scratch = malloc(size);
        coders->scratch_size = coders->scratch ? size : 0;
    }
    size_t used = 0;
    for (size_t i = 0; i < group->count; i++) {
        cuflac_clip *clip = &group->clips[i];
        struct error error;
        if (!lacks_room(clip))
            continue;
        cf_clip_conclude(clip, coders->scratch ? CUFLAC_OK : FAIL_MEMORY(&error), &error);
        if (clip->status == CUFLAC_OK) {
            clip->flac = loans[i].scratch = coders->scratch + used;
            used += clip->capacity = clip->flac_size;
        }
    }
}

static cuflac_status begin_encoding(const struct model *model, cuflac_encoder *encoder,
                                    cuflac_clip *clip)
{
    TRY(check_cancelled(model->cancelled, &encoder->error));
    return cf_begin_encoding(encoder, clip);
}

/* A clip whose room is too small gets its bound. */
static cuflac_status end_encoding(cuflac_encoder *encoder, cuflac_clip *clip, cuflac_status begun)
{
    cuflac_status status = cf_end_encoding(encoder, clip, begun);
    if (status == CUFLAC_ERROR_NO_ROOM)
        TRY(cuflac_encoder_bound(encoder, clip->samples, &clip->flac_size));
    return status;
}

/* Afterwards the clip lacks room again, but has its exact size. */
static cuflac_status end_loan(cuflac_encoder *encoder, cuflac_clip *clip, cuflac_status begun,
                              struct loan *loan)
{
    size_t to_come = cf_bytes_to_come(encoder);
    loan->is_running = to_come > 0;
    cuflac_status status = loan->is_running ? CUFLAC_OK : end_encoding(encoder, clip, begun);
    loan->written = clip->flac_size;
    clip->flac_size += to_come;
    clip->flac = NULL;
    clip->capacity = 0;
    return status == CUFLAC_OK ? fail_room(encoder) : status;
}

/* After the caller has been asked for room. */
static void move_stream(cuflac_encoder *encoder, cuflac_clip *clip, const struct loan *loan)
{
    if (clip->status == CUFLAC_OK && (!clip->flac || clip->capacity < clip->flac_size))
        cf_clip_conclude(clip, fail_room(encoder), &encoder->error);
    if (clip->status == CUFLAC_OK) {
        clip->flac_size = loan->written;
        memcpy(clip->flac, loan->scratch, loan->written);
        if (loan->is_running)
            cf_clip_conclude(clip, end_encoding(encoder, clip, CUFLAC_OK), &encoder->error);
    } else if (loan->is_running) {
        cuflac_encoder_cancel(encoder);
        cuflac_encoder_finish(encoder);
    }
}

static void encode_group(struct group *group, struct coders *coders)
{
    cuflac_clip *clips = group->clips;
    cuflac_encoder **encoders = coders->encoders;
    cuflac_status begun[GROUP_CLIPS] = {0};
    struct loan loans[GROUP_CLIPS] = {0};
    for (size_t i = 0; i < group->count; i++)
        if (clips[i].status == CUFLAC_OK)
            cf_clip_conclude(&clips[i], set_up_encoder(encoders[i], &clips[i]),
                             &encoders[i]->error);
    if (coders->model->asks_for_room)
        lend_scratch(group, coders, loans);
    for (size_t i = 0; i < group->count; i++)
        if (clips[i].status == CUFLAC_OK)
            begun[i] = begin_encoding(coders->model, encoders[i], &clips[i]);

    for (size_t i = group->count; i-- > 0;)
        if (clips[i].status == CUFLAC_OK)
            cf_clip_conclude(&clips[i],
                             loans[i].scratch
                                 ? end_loan(encoders[i], &clips[i], begun[i], &loans[i])
                                 : end_encoding(encoders[i], &clips[i], begun[i]),
                             &encoders[i]->error);
    ask_for_room(group, coders);
    for (size_t i = 0; i < group->count; i++) {
        if (loans[i].scratch)
            move_stream(encoders[i], &clips[i], &loans[i]);
        if (clips[i].tags) { /* the next clip must not inherit them */
            cuflac_encoder_free(encoders[i]);
            encoders[i] = NULL;
        }
    }
}

/* ---- Decoding ---- */

static cuflac_status finish_decoding(const struct coders *coders, cuflac_decoder *decoder,
                                     cuflac_clip *clip)
{
    cuflac_status status = CUFLAC_OK;
    for (bool has_ended = false; !status && !has_ended; coders->on_progress(coders->user))
        status = cf_continue_decoding(decoder, clip, &has_ended);
    if (status == CUFLAC_ERROR_NO_ROOM)
        clip->samples = 0; /* the stream does not state its length */
    return status;
}

static void decode_group(struct group *group, struct coders *coders)
{
    cuflac_clip *clips = group->clips;
    cuflac_decoder **decoders = coders->decoders;
    bool asks = coders->model->asks_for_room;
    for (size_t i = 0; i < group->count; i++)
        if (clips[i].status == CUFLAC_OK)
            cf_clip_conclude(&clips[i], cf_open_clip(decoders[i], &clips[i], asks),
                             &decoders[i]->error);
    ask_for_room(group, coders);
    for (size_t i = 0; i < group->count; i++)
        if (clips[i].status == CUFLAC_OK)
            cf_clip_conclude(&clips[i], cf_begin_decoding(decoders[i], &clips[i]),
                             &decoders[i]->error);

    for (size_t i = group->count; i-- > 0;) {
        if (clips[i].status == CUFLAC_OK)
            cf_clip_conclude(&clips[i], finish_decoding(coders, decoders[i], &clips[i]),
                             &decoders[i]->error);
        if (decoders[i])
            cf_decoder_close(decoders[i]);
    }
}

void cf_group_run(struct group *group, struct coders *coders)
{
    for (size_t i = 0; i < group->count; i++) {
        struct error error;
        if (group->clips[i].status == CUFLAC_OK)
            cf_clip_conclude(&group->clips[i], make_handle(coders, i, &error), &error);
    }
    if (coders->model->encoder)
        encode_group(group, coders);
    else
        decode_group(group, coders);
}
