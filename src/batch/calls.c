/* The public calls on files and batches. */
#include "batch/batch.h"

#include "api/arguments.h"
#include "api/encoder.h"
#include "base/array.h"
#include "base/text.h"
#include "batch/job/steps.h"
#include "batch/mirror/mirror.h"

#include <stdlib.h>

cuflac_status cuflac_encode_file(cuflac_encoder *encoder, const char *input, const char *output)
{
    TRY(cf_encoder_check_idle(encoder));
    struct error *error = &encoder->error;
    if (!input || !output)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "a path is null");

    struct file_settings settings = cf_default_file_settings();
    TRY(cf_complete_file_settings(&settings, encoder, error));
    settings.replace = 1;
    settings.never_in_place = true;

    struct runner runner = {
        .settings = &settings,
        .cancelled = &encoder->cancelled,
        .encoder = encoder,
    };
    struct entry entry = {.input = input, .output = output};
    struct target target = cf_target(&entry);
    cf_run_job(&runner, &target);
    cuflac_status status = target.result.status;
    if (status != CUFLAC_OK) {
        encoder->cancelled = false;
        cf_result_describe(&target.result, error);
    }
    cf_target_clear(&target);
    return status;
}

cuflac_status cuflac_batch_new(cuflac_encoder *model, cuflac_batch **batch)
{
    if (!batch)
        return CUFLAC_ERROR_ARGUMENT;
    *batch = NULL;
    if (!model)
        return CUFLAC_ERROR_ARGUMENT;
    *batch = malloc(sizeof **batch);
    if (!*batch)
        return CUFLAC_ERROR_MEMORY;
    **batch = (cuflac_batch){
        .model = model,
        .settings = cf_default_file_settings(),
        .lock = MUTEX_INITIALIZER,
    };
    return CUFLAC_OK;
}

static void clear_files(cuflac_batch *batch)
{
    cf_list_clear(&batch->list);
    cf_list_clear(&batch->reserved);
    cf_mutex_lock(&batch->lock);
    while (batch->request_count > 0)
        cf_blocks_clear(&batch->requests[--batch->request_count].blocks);
    free(batch->requests);
    batch->requests = NULL;
    cf_mutex_unlock(&batch->lock);
}

void cuflac_batch_free(cuflac_batch *batch)
{
    if (!batch)
        return;
    clear_files(batch);
    free(batch->settings.mirror);
    free(batch);
}

const char *cuflac_batch_message(const cuflac_batch *batch)
{
    return batch ? batch->error.message : "";
}

cuflac_cause cuflac_batch_cause(const cuflac_batch *batch)
{
    return batch ? batch->error.cause : CUFLAC_CAUSE_OTHER;
}

static cuflac_status check_idle(cuflac_batch *batch)
{
    if (!batch)
        return CUFLAC_ERROR_ARGUMENT;
    if (batch->running)
        return FAIL(&batch->error, CUFLAC_ERROR_STATE, "the batch is running");
    return CUFLAC_OK;
}

cuflac_status cuflac_batch_set(cuflac_batch *batch, int32_t setting, int64_t value)
{
    TRY(check_idle(batch));
    return cf_settings_set(&cf_file_settings, &batch->settings, setting, value, &batch->error);
}

cuflac_status cuflac_batch_get(cuflac_batch *batch, int32_t setting, int64_t *value)
{
    if (!batch)
        return CUFLAC_ERROR_ARGUMENT;
    if (setting == CUFLAC_BATCH_ORPHANS && value) {
        *value = batch->orphans;
        return CUFLAC_OK;
    }
    return cf_settings_get(&cf_file_settings, &batch->settings, setting, value, &batch->error);
}

cuflac_status cuflac_batch_set_range(cuflac_batch *batch, const char *skip, const char *until)
{
    TRY(check_idle(batch));
    return cf_range_parse(skip, until, &batch->settings.range, &batch->error);
}

cuflac_status cuflac_batch_set_cue_range(cuflac_batch *batch, const char *indexes)
{
    TRY(check_idle(batch));
    if (!indexes)
        return FAIL(&batch->error, CUFLAC_ERROR_ARGUMENT, "the indexes are null");
    return cf_range_parse_cue(indexes, &batch->settings.range, &batch->error);
}

cuflac_status cuflac_batch_set_mirror(cuflac_batch *batch, const char *folder)
{
    TRY(check_idle(batch));
    char *copy = folder ? cf_text_copy(folder, strlen(folder)) : NULL;
    if (folder && !copy)
        return FAIL_MEMORY(&batch->error);
    free(batch->settings.mirror);
    batch->settings.mirror = copy;
    return CUFLAC_OK;
}

cuflac_status cuflac_batch_set_callbacks(cuflac_batch *batch, cuflac_batch_result_callback result,
                                         cuflac_batch_warning_callback warning,
                                         cuflac_batch_progress_callback progress, void *user)
{
    TRY(check_idle(batch));
    batch->on_result = result;
    batch->on_warning = warning;
    batch->on_progress = progress;
    batch->user = user;
    return CUFLAC_OK;
}

cuflac_status cuflac_batch_set_file_callback(cuflac_batch *batch,
                                             cuflac_batch_file_callback callback, void *user)
{
    TRY(check_idle(batch));
    batch->on_file = callback;
    batch->file_user = user;
    return CUFLAC_OK;
}

cuflac_status cuflac_batch_set_orphan_callback(cuflac_batch *batch,
                                               cuflac_batch_result_callback callback, void *user)
{
    TRY(check_idle(batch));
    batch->on_orphan = callback;
    batch->orphan_user = user;
    return CUFLAC_OK;
}

const char *cuflac_batch_extension(const cuflac_batch *batch, const char *input)
{
    if (!batch || !input)
        return "";
    const struct file_settings *settings = &batch->settings;
    if (settings->operation != CUFLAC_OPERATION_DECODE)
        return cf_encoder_setting(batch->model, CUFLAC_OGG) ? ".oga" : ".flac";
    return cf_decoded_extension(settings, input);
}

/* Adds a request for the next file, unless one is left over from a file that could not be added. */
static cuflac_status add_request(cuflac_batch *batch)
{
    if (batch->request_count > batch->list.count)
        return CUFLAC_OK;
    cf_mutex_lock(&batch->lock);
    bool added = APPEND(batch->requests, batch->request_count, (struct request){0});
    cf_mutex_unlock(&batch->lock);
    return added ? CUFLAC_OK : FAIL_MEMORY(&batch->error);
}

static cuflac_status add(cuflac_batch *batch, const char *input, const char *output, bool is_ours)
{
    TRY(check_idle(batch));
    if (!input)
        return FAIL(&batch->error, CUFLAC_ERROR_ARGUMENT, "the input is null");
    if (is_ours)
        TRY(add_request(batch));
    return cf_list_add(is_ours ? &batch->list : &batch->reserved, input, output, &batch->error);
}

cuflac_status cuflac_batch_add(cuflac_batch *batch, const char *input, const char *output)
{
    return add(batch, input, output, true);
}

cuflac_status cuflac_batch_add_if_lossless(cuflac_batch *batch, const char *input,
                                           const char *output)
{
    TRY(add(batch, input, output, true));
    batch->list.entries[batch->list.count - 1].is_optional = true;
    return CUFLAC_OK;
}

static cuflac_status find_last_blocks(cuflac_batch *batch, bool all_given, struct blocks **blocks)
{
    TRY(check_idle(batch));
    TRY(check_given(all_given, &batch->error));
    if (batch->list.count == 0)
        return FAIL(&batch->error, CUFLAC_ERROR_STATE, "no file has been added");
    *blocks = &batch->requests[batch->list.count - 1].blocks;
    return CUFLAC_OK;
}

cuflac_status cuflac_batch_add_tag(cuflac_batch *batch, const char *name, const char *value)
{
    struct blocks *blocks;
    TRY(find_last_blocks(batch, name && value, &blocks));
    return cf_blocks_add_tag(blocks, name, value, &batch->error);
}

cuflac_status cuflac_batch_add_picture(cuflac_batch *batch, uint32_t type, const char *mime_type,
                                       const char *description, uint32_t width, uint32_t height,
                                       uint32_t depth, uint32_t colors, const void *data,
                                       size_t size)
{
    struct blocks *blocks;
    TRY(find_last_blocks(batch, data || size == 0, &blocks));
    struct picture picture = {type,  mime_type, description, width, height,
                              depth, colors,    data,        size};
    return cf_blocks_add_picture(blocks, &picture, &batch->error);
}

cuflac_status cuflac_batch_reserve(cuflac_batch *batch, const char *input, const char *output)
{
    return add(batch, input, output, false);
}

cuflac_status cuflac_batch_next_album(cuflac_batch *batch)
{
    TRY(check_idle(batch));
    batch->list.album_ended = true;
    return CUFLAC_OK;
}

static cuflac_status run_list(cuflac_batch *batch)
{
    if (cf_encoder_check_idle(batch->model) != CUFLAC_OK)
        return FAIL(&batch->error, CUFLAC_ERROR_STATE, "the model cannot be used: %s",
                    cuflac_encoder_message(batch->model));
    TRY(cf_complete_file_settings(&batch->settings, batch->model, &batch->error));
    if (batch->settings.prune && batch->list.count + batch->reserved.count == 0)
        return FAIL(&batch->error, CUFLAC_ERROR_INPUT,
                    "nothing is pruned, since there is no source");
    if (batch->settings.mirror)
        TRY(cf_mirror_open(batch, &batch->mirror));
    TRY(cf_plan(batch));
    TRY(cf_survey(batch));
    if (batch->mirror) {
        cf_mirror_check_albums(batch);
        TRY(cf_find_orphans(batch));
    }
    return batch->list.count > 0 || batch->mirror ? cf_run(batch) : CUFLAC_OK;
}

cuflac_status cuflac_batch_run(cuflac_batch *batch)
{
    TRY(check_idle(batch));
    batch->running = true;
    batch->orphans = 0;
    cuflac_status status = run_list(batch);
    if (batch->mirror && status != CUFLAC_ERROR_CANCELLED)
        cf_record_compact(&batch->mirror->record);
    cf_mirror_free(batch->mirror);
    batch->mirror = NULL;
    batch->running = false;
    clear_files(batch);
    if (status == CUFLAC_ERROR_CANCELLED)
        atomic_store(&batch->cancelled, false);
    return status;
}

void cuflac_batch_cancel(cuflac_batch *batch)
{
    if (!batch)
        return;
    cf_mutex_lock(&batch->lock);
    atomic_store(&batch->cancelled, true);
    for (size_t i = 0; i < batch->runner_count; i++)
        if (batch->runners[i].encoder != batch->model)
            cuflac_encoder_cancel(batch->runners[i].encoder);
    cf_mutex_unlock(&batch->lock);
}

void cuflac_batch_cancel_file(cuflac_batch *batch, uint64_t index)
{
    if (!batch)
        return;
    cf_mutex_lock(&batch->lock);
    if (index < batch->request_count)
        atomic_store(&batch->requests[index].cancelled, true);
    cf_mutex_unlock(&batch->lock);
}
