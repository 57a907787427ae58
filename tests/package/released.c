/*
 * The callbacks and functions of release 1.0, as its header declared them. Programs were built
 * against these, so this must compile beside every later header.
 */
#include <cuflac.h>

/* NOLINTBEGIN(readability-*) */
const char *cuflac_version(void);
const char *cuflac_status_text(cuflac_status status);
typedef void (*cuflac_warning_callback)(void *user, const char *message);
cuflac_status cuflac_context_new(cuflac_context **context);
void cuflac_context_free(cuflac_context *context);
cuflac_status cuflac_context_set(cuflac_context *context, int32_t setting, int64_t value);
cuflac_status cuflac_context_get(cuflac_context *context, int32_t setting, int64_t *value);
cuflac_status cuflac_context_set_warning_callback(cuflac_context *context,
                                                  cuflac_warning_callback callback, void *user);
cuflac_status cuflac_context_start(cuflac_context *context);
const char *cuflac_context_message(const cuflac_context *context);
cuflac_status cuflac_device_count(cuflac_context *context, int32_t *count);
cuflac_status cuflac_device_name(cuflac_context *context, int32_t device, char *name, size_t size);
cuflac_status cuflac_device_get(cuflac_context *context, int32_t device, int32_t property,
                                int64_t *value);
int32_t cuflac_cpu_cores(void);
const char *cuflac_cpu_instruction_set(void);
typedef int32_t (*cuflac_write_callback)(void *user, const uint8_t *data, size_t size, int32_t kind,
                                         uint32_t samples);
typedef int32_t (*cuflac_seek_callback)(void *user, uint64_t offset);
typedef int32_t (*cuflac_tell_callback)(void *user, uint64_t *offset);
typedef int32_t (*cuflac_progress_callback)(void *user, uint64_t samples, uint64_t total,
                                            uint64_t bytes);
cuflac_status cuflac_encoder_new(cuflac_context *context, cuflac_encoder **encoder);
void cuflac_encoder_free(cuflac_encoder *encoder);
const char *cuflac_encoder_message(const cuflac_encoder *encoder);
cuflac_status cuflac_encoder_get(cuflac_encoder *encoder, int32_t setting, int64_t *value);
cuflac_status cuflac_encoder_set(cuflac_encoder *encoder, int32_t setting, int64_t value);
cuflac_status cuflac_encoder_set_progress_callback(cuflac_encoder *encoder,
                                                   cuflac_progress_callback callback, void *user);
cuflac_status cuflac_encoder_add_tag(cuflac_encoder *encoder, const char *name, const char *value);
cuflac_status cuflac_encoder_add_tag_from_text(cuflac_encoder *encoder, const char *name,
                                               const void *text, size_t size);
cuflac_status cuflac_encoder_add_picture(cuflac_encoder *encoder, uint32_t type,
                                         const char *mime_type, const char *description,
                                         uint32_t width, uint32_t height, uint32_t depth,
                                         uint32_t colors, const void *data, size_t size);
cuflac_status cuflac_encoder_set_cue_sheet(cuflac_encoder *encoder, const void *text, size_t size);
cuflac_status cuflac_encoder_add_seek_points(cuflac_encoder *encoder, const char *points);
cuflac_status cuflac_encoder_add_application(cuflac_encoder *encoder, const uint8_t id[4],
                                             const void *data, size_t size);
cuflac_status cuflac_encoder_clear_metadata(cuflac_encoder *encoder);
cuflac_status cuflac_encoder_start(cuflac_encoder *encoder, cuflac_write_callback write,
                                   cuflac_seek_callback seek, cuflac_tell_callback tell,
                                   void *user);
cuflac_status cuflac_encoder_push(cuflac_encoder *encoder, const void *interleaved, int32_t type,
                                  size_t samples);
cuflac_status cuflac_encoder_push_planar(cuflac_encoder *encoder, const void *const *channels,
                                         int32_t type, size_t samples);
cuflac_status cuflac_encoder_flush(cuflac_encoder *encoder);
cuflac_status cuflac_encoder_finish(cuflac_encoder *encoder);
void cuflac_encoder_cancel(cuflac_encoder *encoder);
cuflac_status cuflac_encode_file(cuflac_encoder *encoder, const char *input, const char *output);
int64_t cuflac_result_get(const cuflac_result *result, int32_t field);
uint64_t cuflac_result_index(const cuflac_result *result);
const char *cuflac_result_input(const cuflac_result *result);
const char *cuflac_result_output(const cuflac_result *result);
const char *cuflac_result_message(const cuflac_result *result);
typedef void (*cuflac_batch_result_callback)(void *user, const cuflac_result *result);
typedef void (*cuflac_batch_warning_callback)(void *user, const char *input, const char *message);
typedef int32_t (*cuflac_batch_progress_callback)(void *user, uint64_t files, uint64_t total_files,
                                                  uint64_t bytes, uint64_t total_bytes);
cuflac_status cuflac_batch_new(cuflac_encoder *model, cuflac_batch **batch);
void cuflac_batch_free(cuflac_batch *batch);
const char *cuflac_batch_message(const cuflac_batch *batch);
cuflac_status cuflac_batch_set(cuflac_batch *batch, int32_t setting, int64_t value);
cuflac_status cuflac_batch_get(cuflac_batch *batch, int32_t setting, int64_t *value);
cuflac_status cuflac_batch_set_range(cuflac_batch *batch, const char *skip, const char *until);
cuflac_status cuflac_batch_set_callbacks(cuflac_batch *batch, cuflac_batch_result_callback result,
                                         cuflac_batch_warning_callback warning,
                                         cuflac_batch_progress_callback progress, void *user);
const char *cuflac_batch_extension(const cuflac_batch *batch, const char *input);
cuflac_status cuflac_batch_add(cuflac_batch *batch, const char *input, const char *output);
cuflac_status cuflac_batch_next_album(cuflac_batch *batch);
cuflac_status cuflac_batch_run(cuflac_batch *batch);
void cuflac_batch_cancel(cuflac_batch *batch);
typedef void (*cuflac_benchmark_callback)(void *user, const char *name, double value,
                                          const char *unit);
cuflac_status cuflac_benchmark(cuflac_encoder *encoder, cuflac_benchmark_callback report,
                               void *user);
/* NOLINTEND(readability-*) */
