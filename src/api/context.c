/* Contexts: the settings of a pipeline, which is made when it is first needed. */
#include "api/context.h"

#include "base/settings.h"
#include "os/thread.h"
#include "pipeline/gpu.h"

#include <stdatomic.h>
#include <stdlib.h>

struct context_settings {
    int64_t threads, backend, device;
};

#define SETTINGS_STRUCT struct context_settings

static const struct setting rows[] = {
    SETTING(CUFLAC_CONTEXT_THREADS, threads, 1, 1024, CUFLAC_AUTO),
    SETTING(CUFLAC_CONTEXT_BACKEND, backend, 0, CUFLAC_BACKEND_CPU, CUFLAC_BACKEND_AUTO),
    SETTING(CUFLAC_CONTEXT_DEVICE, device, 0, INT32_MAX, 0),
    {0},
};

static const struct setting_table table = {"a context", rows};

struct cuflac_context {
    atomic_size_t holders;  /* the caller, and each encoder and decoder */
    atomic_uint generation; /* of the process in which it started, or 0 */
    struct mutex lock;      /* over all below */
    struct context_settings settings;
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
    **context = (cuflac_context){.holders = 1, .lock = MUTEX_INITIALIZER};
    cf_settings_init(&table, &(*context)->settings);
    return CUFLAC_OK;
}

cuflac_status cf_context_adopt(cuflac_context **context)
{
    if (!*context)
        return cuflac_context_new(context);
    if (cf_context_is_forked(*context))
        return CUFLAC_ERROR_STATE;
    atomic_fetch_add(&(*context)->holders, 1);
    return CUFLAC_OK;
}

bool cf_context_is_forked(const cuflac_context *context)
{
    unsigned generation = context->generation;
    return generation != 0 && generation != cf_process_generation();
}

cuflac_status cf_context_check_fork(const cuflac_context *context, struct error *error)
{
    if (!cf_context_is_forked(context))
        return CUFLAC_OK;
    return FAIL(error, CUFLAC_ERROR_STATE,
                "the context started before a fork, so this process needs a new one");
}

void cuflac_context_free(cuflac_context *context)
{
    if (!context || atomic_fetch_sub(&context->holders, 1) > 1)
        return;
    if (context->pipeline && !cf_context_is_forked(context))
        cf_pipeline_free(context->pipeline);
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

/* Locks the context, unless it fails. */
static cuflac_status enter(cuflac_context *context)
{
    if (!context)
        return CUFLAC_ERROR_ARGUMENT;
    TRY(cf_context_check_fork(context, &context->error));
    cf_mutex_lock(&context->lock);
    return CUFLAC_OK;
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
    int64_t threads = context->settings.threads;
    return threads == CUFLAC_AUTO ? cuflac_cpu_cores() : threads;
}

cuflac_status cuflac_context_set(cuflac_context *context, int32_t setting, int64_t value)
{
    TRY(enter(context));
    if (context->pipeline)
        return leave(context, refuse_change(context));
    return leave(context,
                 cf_settings_set(&table, &context->settings, setting, value, &context->error));
}

cuflac_status cuflac_context_get(cuflac_context *context, int32_t setting, int64_t *value)
{
    TRY(enter(context));
    struct context_settings in_use = context->settings;
    in_use.threads = thread_count(context);
    return leave(context, cf_settings_get(&table, &in_use, setting, value, &context->error));
}

cuflac_status cuflac_context_set_warning_callback(cuflac_context *context,
                                                  cuflac_warning_callback callback, void *user)
{
    TRY(enter(context));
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
    return (struct pipeline_options){.threads = (uint32_t)thread_count(context),
                                     .backend = (int32_t)context->settings.backend,
                                     .device = (int32_t)context->settings.device,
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
    context->settings.threads = options.threads;
    context->generation = cf_process_generation();
    cuflac_status status = cf_pipeline_new(&options, &context->pipeline, error);
    if (status != CUFLAC_OK)
        context->generation = 0;
    return status;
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
    TRY(enter(context));
    bool is_first = !context->pipeline;
    cuflac_status status = is_first ? make_pipeline(context, &context->error) : CUFLAC_OK;
    if (status == CUFLAC_OK && context->settings.backend == CUFLAC_BACKEND_CUDA)
        status = cf_pipeline_await_devices(context->pipeline, &context->error);

    /* No encoder has seen it yet, so the caller can still choose another back end. */
    if (status != CUFLAC_OK && is_first) {
        cf_pipeline_free(context->pipeline);
        context->pipeline = NULL;
        context->generation = 0;
    }
    return leave(context, status);
}

static cuflac_status refuse_null(cuflac_context *context)
{
    return FAIL(&context->error, CUFLAC_ERROR_ARGUMENT, "there is no place for the result");
}

const char *cuflac_gpu_libflac_version(void)
{
    return GPU_LIBFLAC_VERSION;
}

cuflac_status cuflac_device_count(cuflac_context *context, int32_t *count)
{
    TRY(enter(context));
    if (!count)
        return leave(context, refuse_null(context));
    *count = 0;
    return leave(context, cf_device_count(count, &context->error));
}

cuflac_status cuflac_device_name(cuflac_context *context, int32_t device, char *name, size_t size)
{
    TRY(enter(context));
    if (!name || size == 0)
        return leave(context, refuse_null(context));
    return leave(context, cf_device_name(device, name, size, &context->error));
}

cuflac_status cuflac_device_get(cuflac_context *context, int32_t device, int32_t property,
                                int64_t *value)
{
    TRY(enter(context));
    if (!value)
        return leave(context, refuse_null(context));
    return leave(context, cf_device_get(device, property, value, &context->error));
}

cuflac_status cuflac_device_alloc(cuflac_context *context, int32_t device, size_t size,
                                  void **memory)
{
    TRY(enter(context));
    if (!memory)
        return leave(context, refuse_null(context));
    *memory = NULL;
    return leave(context, cf_device_alloc(device, size, memory, &context->error));
}

cuflac_status cuflac_device_upload(cuflac_context *context, int32_t device, void *memory,
                                   const void *data, size_t size)
{
    TRY(enter(context));
    if (!memory)
        return leave(context, refuse_null(context));
    return leave(context, cf_device_upload(device, memory, data, size, &context->error));
}

void cuflac_device_free(int32_t device, void *memory)
{
    if (memory)
        cf_device_free(device, memory, &(struct error){0});
}
