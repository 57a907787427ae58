/*
 * Encodes or decodes a group of clips on one thread. The last clip is ended first, so that the
 * thread sleeps only once.
 */
#include "api/group.h"

#include "api/decoder.h"
#include "api/encoder.h"
#include "api/memory.h"
#include "os/pipe.h"

#include <stdio.h>
#include <stdlib.h>

void cf_clip_conclude(cuflac_clip *clip, cuflac_status status, const struct error *error)
{
    clip->status = status;
    clip->cause = status ? error->cause : CUFLAC_CAUSE_OTHER;
    snprintf(clip->message, sizeof clip->message, "%.*s", (int)sizeof clip->message - 1,
             status ? error->message : "");
}

static void report_progress(const struct coders *coders)
{
    if (coders->on_progress)
        coders->on_progress(coders->user);
}

/* ---- Handles ---- */

static int32_t follow_encoding(void *user, uint64_t samples, uint64_t total, uint64_t bytes)
{
    (void)samples;
    (void)total;
    (void)bytes;
    const struct coders *coders = user;
    report_progress(coders);
    return *coders->model->cancelled;
}

static cuflac_status make_handle(struct coders *coders, size_t i, struct error *error)
{
    const struct model *model = coders->model;
    TRY(check_cancelled(model->cancelled, error));
    if (model->encoder && !coders->encoders[i]) {
        TRY(cf_encoder_copy(model->encoder, &coders->encoders[i], error));
        cuflac_encoder_set_progress_callback(coders->encoders[i], follow_encoding, coders);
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
}

/* ---- Encoding ---- */

static cuflac_status fail_room(struct error *error)
{
    return FAIL(error, CUFLAC_ERROR_NO_ROOM, "there is no room for the stream");
}

/* Gives the encoder the clip's format and tags. A clip with no room gets its bound. */
static cuflac_status set_up_encoder(cuflac_encoder *encoder, cuflac_clip *clip)
{
    clip->flac_size = 0;
    TRY(cuflac_encoder_set(encoder, CUFLAC_CHANNELS, clip->channels));
    TRY(cuflac_encoder_set(encoder, CUFLAC_BITS_PER_SAMPLE, clip->bits_per_sample));
    TRY(cuflac_encoder_set(encoder, CUFLAC_SAMPLE_RATE, clip->sample_rate));
    for (const char *const *tag = clip->tags; tag && *tag; tag += 2)
        TRY(cuflac_encoder_add_tag(encoder, tag[0], tag[1]));
    return clip->capacity ? CUFLAC_OK
                          : cuflac_encoder_bound(encoder, clip->samples, &clip->flac_size);
}

/* Points each clip that has no room at `flac_size` bytes of the scratch, which may have to grow. */
static void lend_scratch(struct group *group, const cuflac_status *statuses)
{
    size_t size = 0;
    for (size_t i = 0; i < group->count; i++)
        size += group->is_due[i] ? group->clips[i].flac_size : 0;
    if (!group->scratch || group->scratch->size < size) {
        free(group->scratch);
        size += size / 2; /* so that it fits later groups too */
        group->scratch = malloc(sizeof *group->scratch + size);
        if (!group->scratch)
            return;
        group->scratch->size = size;
    }
    uint8_t *next = group->scratch->bytes;
    for (size_t i = 0; i < group->count; i++) {
        cuflac_clip *clip = &group->clips[i];
        if (!group->is_due[i] || statuses[i] != CUFLAC_OK || clip->capacity > 0)
            continue;
        group->streams[i] = clip->flac = next;
        next += clip->capacity = clip->flac_size;
    }
}

static cuflac_status begin_encoding(const struct model *model, cuflac_encoder *encoder,
                                    cuflac_clip *clip)
{
    struct error *error = cf_encoder_error(encoder);
    TRY(check_cancelled(model->cancelled, error));
    if (clip->capacity == 0)
        return model->asks_for_room ? FAIL_MEMORY(error) : fail_room(error);
    return cf_begin_encoding(encoder, clip);
}

static cuflac_status end_encoding(cuflac_encoder *encoder, cuflac_clip *clip, bool is_in_scratch,
                                  cuflac_status begun)
{
    cuflac_status status = cf_end_encoding(encoder, clip, begun);
    if (status == CUFLAC_ERROR_NO_ROOM)
        TRY(cuflac_encoder_bound(encoder, clip->samples, &clip->flac_size));
    if (!is_in_scratch)
        return status;
    clip->flac = NULL;
    clip->capacity = 0;
    return status == CUFLAC_OK ? fail_room(cf_encoder_error(encoder)) : status;
}

static void encode_group(struct group *group, struct coders *coders)
{
    cuflac_encoder **encoders = coders->encoders;
    cuflac_status statuses[GROUP_CLIPS] = {0};
    for (size_t i = 0; i < group->count; i++)
        if (group->is_due[i])
            statuses[i] = set_up_encoder(encoders[i], &group->clips[i]);
    if (coders->model->asks_for_room)
        lend_scratch(group, statuses);
    for (size_t i = 0; i < group->count; i++)
        if (group->is_due[i] && statuses[i] == CUFLAC_OK)
            statuses[i] = begin_encoding(coders->model, encoders[i], &group->clips[i]);

    for (size_t i = group->count; i-- > 0;) {
        cuflac_clip *clip = &group->clips[i];
        if (!group->is_due[i])
            continue;
        cf_clip_conclude(clip, end_encoding(encoders[i], clip, group->streams[i], statuses[i]),
                         cf_encoder_error(encoders[i]));
        if (clip->tags) { /* the next clip must not inherit them */
            cuflac_encoder_free(encoders[i]);
            encoders[i] = NULL;
        }
    }
}

/* This is not left to the caller's thread, because new memory is slow to write to. */
static void copy_streams(struct group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        cuflac_clip *clip = &group->clips[i];
        if (!group->is_due[i] || !clip->flac || clip->capacity < clip->flac_size)
            continue;
        cf_copy_to_new_memory(clip->flac, group->streams[i], clip->flac_size);
        cf_clip_conclude(clip, CUFLAC_OK, NULL);
    }
}

/* ---- Decoding ---- */

static cuflac_status finish_decoding(const struct coders *coders, cuflac_decoder *decoder,
                                     cuflac_clip *clip)
{
    for (bool has_ended = false; !has_ended; report_progress(coders))
        TRY(cf_continue_decoding(decoder, clip, &has_ended));
    return CUFLAC_OK;
}

static void decode_group(struct group *group, struct coders *coders)
{
    cuflac_status statuses[GROUP_CLIPS] = {0};
    for (size_t i = 0; i < group->count; i++)
        if (group->is_due[i])
            statuses[i] = cf_begin_decoding(coders->decoders[i], &group->clips[i]);

    for (size_t i = group->count; i-- > 0;) {
        cuflac_decoder *decoder = coders->decoders[i];
        cuflac_clip *clip = &group->clips[i];
        if (!group->is_due[i])
            continue;
        cuflac_status status = statuses[i] ? statuses[i] : finish_decoding(coders, decoder, clip);
        if (statuses[i] == CUFLAC_OK && status == CUFLAC_ERROR_NO_ROOM)
            clip->samples = 0; /* the stream does not state its length */
        cf_clip_conclude(clip, status, &decoder->error);
        cf_decoder_close(decoder);
    }
}

void cf_group_run(struct group *group, struct coders *coders)
{
    if (coders->model->encoder && group->is_second_pass) {
        copy_streams(group);
        return;
    }
    for (size_t i = 0; i < group->count; i++) {
        struct error error;
        if (group->is_due[i] && make_handle(coders, i, &error) != CUFLAC_OK) {
            cf_clip_conclude(&group->clips[i], error.status, &error);
            group->is_due[i] = false;
        }
    }
    if (coders->model->encoder)
        encode_group(group, coders);
    else
        decode_group(group, coders);
}
