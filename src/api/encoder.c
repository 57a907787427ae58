/* The calls that make an encoder, and that change its settings and metadata between streams. */
#include "api/encoder.h"

#include "api/arguments.h"
#include "api/context.h"
#include "base/text.h"
#include "flac/metadata/cue_sheet.h"
#include "os/terminal.h"
#include "pipeline/stream.h"

#include <stdio.h>
#include <stdlib.h>

cuflac_status cuflac_encoder_new(cuflac_context *context, cuflac_encoder **encoder)
{
    if (!encoder)
        return CUFLAC_ERROR_ARGUMENT;
    *encoder = NULL;
    TRY(cf_context_adopt(&context));
    *encoder = malloc(sizeof **encoder);
    if (!*encoder) {
        cuflac_context_free(context);
        return CUFLAC_ERROR_MEMORY;
    }
    memset(*encoder, 0, offsetof(cuflac_encoder, error));
    clear_error(&(*encoder)->error);
    (*encoder)->context = context;
    cf_settings_init(&cf_encoder_settings, &(*encoder)->settings);
    return CUFLAC_OK;
}

cuflac_status cf_encoder_copy(const cuflac_encoder *model, cuflac_encoder **copy,
                              struct error *error)
{
    if (cuflac_encoder_new(model->context, copy) != CUFLAC_OK)
        return FAIL_MEMORY(error);
    (*copy)->settings = model->settings;
    memcpy((*copy)->charset, model->charset, sizeof model->charset);
    cuflac_status status = cf_metadata_copy(&(*copy)->metadata, &model->metadata, error);
    if (status != CUFLAC_OK) {
        cuflac_encoder_free(*copy);
        *copy = NULL;
    }
    return status;
}

void cuflac_encoder_free(cuflac_encoder *encoder)
{
    if (!encoder)
        return;
    if (!cf_context_is_forked(encoder->context))
        cf_stream_free(encoder->stream);
    cf_muxer_clear(&encoder->muxer);
    cf_metadata_clear(&encoder->metadata);
    cuflac_context_free(encoder->context);
    free(encoder);
}

const char *cuflac_encoder_message(const cuflac_encoder *encoder)
{
    return encoder ? encoder->error.message : "there is no encoder";
}

cuflac_cause cuflac_encoder_cause(const cuflac_encoder *encoder)
{
    return encoder ? encoder->error.cause : CUFLAC_CAUSE_OTHER;
}

cuflac_status cf_encoder_check_idle(cuflac_encoder *encoder)
{
    if (!encoder)
        return CUFLAC_ERROR_ARGUMENT;
    TRY(cf_context_check_fork(encoder->context, &encoder->error));
    if (encoder->phase != PHASE_IDLE)
        return FAIL(&encoder->error, CUFLAC_ERROR_STATE, "a stream is running: finish it first");
    return CUFLAC_OK;
}

/* Checks that the encoder may be changed. `all_given` is false if a needed argument is null. */
static cuflac_status check_change(cuflac_encoder *encoder, bool all_given)
{
    TRY(cf_encoder_check_idle(encoder));
    return check_given(all_given, &encoder->error);
}

/* The same for adding a tag. That is also allowed during a stream that will rewrite its header. */
static cuflac_status check_tag(cuflac_encoder *encoder, bool all_given)
{
    if (!encoder || encoder->phase != PHASE_RUNNING)
        return check_change(encoder, all_given);
    TRY(cf_context_check_fork(encoder->context, &encoder->error));
    if (!encoder->muxer.header.takes_late)
        return FAIL(&encoder->error, CUFLAC_ERROR_STATE,
                    "a stream is running, and only native FLAC that can seek takes a late tag");
    return check_given(all_given, &encoder->error);
}

cuflac_status cuflac_encoder_set(cuflac_encoder *encoder, int32_t setting, int64_t value)
{
    TRY(cf_encoder_check_idle(encoder));
    return cf_settings_set(&cf_encoder_settings, &encoder->settings, setting, value,
                           &encoder->error);
}

cuflac_status cuflac_encoder_set_progress_callback(cuflac_encoder *encoder,
                                                   cuflac_progress_callback callback, void *user)
{
    TRY(cf_encoder_check_idle(encoder));
    encoder->progress = callback;
    encoder->progress_user = user;
    return CUFLAC_OK;
}

bool cf_encoder_report(cuflac_encoder *encoder, uint64_t samples, uint64_t total, uint64_t bytes)
{
    return !encoder->progress ||
           encoder->progress(encoder->progress_user, samples, total, bytes) == 0;
}

cuflac_status cuflac_encoder_add_tag(cuflac_encoder *encoder, const char *name, const char *value)
{
    TRY(check_tag(encoder, name && value));
    if (encoder->phase == PHASE_RUNNING)
        return cf_header_add_tag(&encoder->muxer.header, name, value, &encoder->error);
    return cf_blocks_add_tag(&encoder->metadata.blocks, name, value, &encoder->error);
}

cuflac_status cuflac_encoder_set_charset(cuflac_encoder *encoder, const char *charset)
{
    TRY(cf_encoder_check_idle(encoder));
    if (charset && (!*charset || strlen(charset) >= sizeof encoder->charset))
        return FAIL(&encoder->error, CUFLAC_ERROR_ARGUMENT, "'%.64s' names no encoding", charset);
    if (charset)
        TRY(cf_text_check_charset(charset, &encoder->error));
    snprintf(encoder->charset, sizeof encoder->charset, "%s", charset ? charset : "");
    return CUFLAC_OK;
}

const char *cf_encoder_charset(const cuflac_encoder *encoder)
{
    return *encoder->charset ? encoder->charset : NULL;
}

cuflac_status cuflac_encoder_add_tag_from_text(cuflac_encoder *encoder, const char *name,
                                               const void *text, size_t size)
{
    TRY(check_tag(encoder, name && (text || size == 0)));
    char *value;
    TRY(cf_text_load(text, size, *encoder->charset ? encoder->charset : cf_locale_charset().name,
                     &value, &encoder->error));
    cuflac_status status = cuflac_encoder_add_tag(encoder, name, value);
    free(value);
    return status;
}

cuflac_status cuflac_encoder_add_picture(cuflac_encoder *encoder, uint32_t type,
                                         const char *mime_type, const char *description,
                                         uint32_t width, uint32_t height, uint32_t depth,
                                         uint32_t colors, const void *data, size_t size)
{
    TRY(check_change(encoder, data || size == 0));
    struct picture picture = {type,  mime_type, description, width, height,
                              depth, colors,    data,        size};
    return cf_blocks_add_picture(&encoder->metadata.blocks, &picture, &encoder->error);
}

cuflac_status cuflac_encoder_set_cue_sheet(cuflac_encoder *encoder, const void *text, size_t size)
{
    TRY(check_change(encoder, text || size == 0));
    char *loaded;
    TRY(cf_cue_sheet_load(text, size, cf_encoder_charset(encoder), &loaded, &encoder->error));
    free(encoder->metadata.cue_sheet);
    encoder->metadata.cue_sheet = loaded;
    return CUFLAC_OK;
}

cuflac_status cuflac_encoder_add_seek_points(cuflac_encoder *encoder, const char *points)
{
    TRY(check_change(encoder, points));
    return cf_seek_requests_add(&encoder->metadata.seek_points, points, &encoder->error);
}

cuflac_status cuflac_encoder_add_application(cuflac_encoder *encoder, const uint8_t id[4],
                                             const void *data, size_t size)
{
    TRY(check_change(encoder, id && (data || size == 0)));
    return cf_blocks_add_application(&encoder->metadata.blocks, id, data, size, &encoder->error);
}

cuflac_status cuflac_encoder_clear_metadata(cuflac_encoder *encoder)
{
    TRY(cf_encoder_check_idle(encoder));
    cf_metadata_clear(&encoder->metadata);
    return CUFLAC_OK;
}
