/* Contexts: the settings of a pipeline, which is made when it is first needed. */
#include "api/context.h"

#include "api/settings.h"
#include "os/thread.h"
#include "pipeline/device.h"

#include <stdatomic.h>
#include <stdlib.h>

struct cuflac_context {
    atomic_size_t holders; /* the caller, and each encoder */
    struct mutex lock;     /* over all below */
    struct setting_values settings;
    cuflac_warning_callback on_warning;
    void *user;
    struct pipeline *pipeline;
    struct error error;
};

cuflac_status cuflac_context_new(cuflac_context **context)
{
    if (!context)
        return CUFLAC_ERROR_ARGUMENT;
    *context = malloc(sizeof **context);
    if (!*context)
        return CUFLAC_ERROR_MEMORY;
    **context = (cuflac_context){
        .holders = 1, .lock = MUTEX_INITIALIZER, .settings = cf_setting_defaults(CONTEXT_SETTINGS)};
    return CUFLAC_OK;
}

cuflac_context *cf_context_hold(cuflac_context *context)
{
    atomic_fetch_add(&context->holders, 1);
    return context;
}

void cuflac_context_free(cuflac_context *context)
{
    if (!context || atomic_fetch_sub(&context->holders, 1) > 1)
        return;
    if (context->pipeline)
        cf_pipeline_free(context->pipeline);
    cf_mutex_destroy(&context->lock);
    free(context);
}

const char *cuflac_context_message(const cuflac_context *context)
{
    return context ? context->error.message : "there is no context";
}

cuflac_cause cuflac_context_cause(const cuflac_context *context)
{
    return context ? context->error.cause : CUFLAC_CAUSE_OTHER;
}

/* Locks the context. False if it is null. */
static bool enter(cuflac_context *context)
{
    if (context)
        cf_mutex_lock(&context->lock);
    return context != NULL;
}

static cuflac_status leave(cuflac_context *context, cuflac_status status)
{
    cf_mutex_unlock(&context->lock);
    return status;
}

static cuflac_status refuse_change(cuflac_context *context)
{
    return FAIL(&context->error, CUFLAC_ERROR_STATE, "a context cannot change once it has started");
}

static int64_t thread_count(const cuflac_context *context)
{
    int64_t threads = context->settings.of[CUFLAC_CONTEXT_THREADS];
    return threads == CUFLAC_AUTO ? cuflac_cpu_cores() : threads;
}

cuflac_status cuflac_context_set(cuflac_context *context, int32_t setting, int64_t value)
{
    if (!enter(context))
        return CUFLAC_ERROR_ARGUMENT;
    if (context->pipeline)
        return leave(context, refuse_change(context));
    return leave(context, cf_setting_set(&context->settings, setting, value, &context->error));
}

cuflac_status cuflac_context_get(cuflac_context *context, int32_t setting, int64_t *value)
{
    if (!enter(context))
        return CUFLAC_ERROR_ARGUMENT;
    cuflac_status status = cf_setting_get(&context->settings, setting, value, &context->error);
    if (status == CUFLAC_OK && setting == CUFLAC_CONTEXT_THREADS)
        *value = thread_count(context);
    return leave(context, status);
}

cuflac_status cuflac_context_set_warning_callback(cuflac_context *context,
                                                  cuflac_warning_callback callback, void *user)
{
    if (!enter(context))
        return CUFLAC_ERROR_ARGUMENT;
    if (context->pipeline)
        return leave(context, refuse_change(context));
    context->on_warning = callback;
    context->user = user;
    return leave(context, CUFLAC_OK);
}

static void pass_warning(void *user, const struct error *warning)
{
    const cuflac_context *context = user;
    if (context->on_warning)
        context->on_warning(context->user, warning->message);
}

static struct pipeline_options pipeline_options(cuflac_context *context)
{
    const int64_t *settings = context->settings.of;
    return (struct pipeline_options){.threads = (uint32_t)thread_count(context),
                                     .backend = (int32_t)settings[CUFLAC_CONTEXT_BACKEND],
                                     .device = (int32_t)settings[CUFLAC_CONTEXT_DEVICE],
                                     .warner = {pass_warning, context}};
}

struct pipeline_options cf_context_options(cuflac_context *context)
{
    cf_mutex_lock(&context->lock);
    struct pipeline_options options = pipeline_options(context);
    cf_mutex_unlock(&context->lock);
    return options;
}

static cuflac_status make_pipeline(cuflac_context *context, struct error *error)
{
    struct pipeline_options options = pipeline_options(context);
    context->settings.of[CUFLAC_CONTEXT_THREADS] = options.threads;
    return cf_pipeline_new(&options, &context->pipeline, error);
}

cuflac_status cf_context_pipeline(cuflac_context *context, struct pipeline **pipeline,
                                  struct error *error)
{
    cf_mutex_lock(&context->lock);
    cuflac_status status = context->pipeline ? CUFLAC_OK : make_pipeline(context, error);
    *pipeline = context->pipeline;
    return leave(context, status);
}

cuflac_status cuflac_context_start(cuflac_context *context)
{
    if (!enter(context))
        return CUFLAC_ERROR_ARGUMENT;
    bool is_first = !context->pipeline;
    cuflac_status status = is_first ? make_pipeline(context, &context->error) : CUFLAC_OK;
    if (status == CUFLAC_OK && context->settings.of[CUFLAC_CONTEXT_BACKEND] == CUFLAC_BACKEND_CUDA)
        status = cf_pipeline_await_gpu(context->pipeline, &context->error);

    /* No encoder has seen it yet, so the caller can still choose another back end. */
    if (status != CUFLAC_OK && is_first) {
        cf_pipeline_free(context->pipeline);
        context->pipeline = NULL;
    }
    return leave(context, status);
}

static cuflac_status refuse_null(cuflac_context *context)
{
    return FAIL(&context->error, CUFLAC_ERROR_ARGUMENT, "there is no place for the result");
}

cuflac_status cuflac_device_count(cuflac_context *context, int32_t *count)
{
    if (!enter(context))
        return CUFLAC_ERROR_ARGUMENT;
    if (!count)
        return leave(context, refuse_null(context));
    *count = 0;
    return leave(context, cf_device_count(count, &context->error));
}

cuflac_status cuflac_device_name(cuflac_context *context, int32_t device, char *name, size_t size)
{
    if (!enter(context))
        return CUFLAC_ERROR_ARGUMENT;
    if (!name || size == 0)
        return leave(context, refuse_null(context));
    return leave(context, cf_device_name(device, name, size, &context->error));
}

cuflac_status cuflac_device_get(cuflac_context *context, int32_t device, int32_t property,
                                int64_t *value)
{
    if (!enter(context))
        return CUFLAC_ERROR_ARGUMENT;
    if (!value)
        return leave(context, refuse_null(context));
    return leave(context, cf_device_get(device, property, value, &context->error));
}
