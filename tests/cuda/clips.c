/*
 * Clips in a GPU's memory give the results of the same clips in the host's. Built with EMULATED, it
 * runs in the emulator, where it can also watch the transfers and plant faults.
 */
#include "api/sample_type.h"
#include "os/module.h"
#include "tests/cuda/emulator/emulator.h"
#include "tests/support/capture.h"
#include "tests/support/signals.h"

#include <math.h>
#include <stdlib.h>

enum {
    SAMPLES = 1301,
    ROOM = 1 << 20,
    MD5_OFFSET = 26
};

static cuflac_context *context;
static cuflac_encoder *encoder;
static cuflac_decoder *decoder;
static uint8_t *on_gpu, flac[2][ROOM], pcm[2][ROOM];

#ifdef EMULATED

static void *current_context(void)
{
    return emulated_context;
}

static void download(void *to, size_t size)
{
    memcpy(to, on_gpu, size);
}

#else

#define DRIVER(call, ...) ((int (*)(__VA_ARGS__))cf_cuda_driver_symbol(#call, &(const char *){0}))

static void *current_context(void)
{
    void *current;
    ck_assert_int_eq(DRIVER(cuCtxGetCurrent, void **)(&current), 0);
    return current;
}

static void download(void *to, size_t size)
{
    void *primary;
    ck_assert_int_eq(DRIVER(cuDevicePrimaryCtxRetain, void **, int)(&primary, 0), 0);
    ck_assert_int_eq(DRIVER(cuCtxSetCurrent, void *)(primary), 0);
    ck_assert_int_eq(DRIVER(cuMemcpyDtoH_v2, void *, void *, size_t)(to, on_gpu, size), 0);
    ck_assert_int_eq(DRIVER(cuCtxSetCurrent, void *)(NULL), 0);
}

#endif

static void upload(const void *from, size_t size)
{
    assert_ok(cuflac_device_upload(context, 0, on_gpu, from, size));
}

static void set_up(void)
{
#ifdef EMULATED
    emulator = (struct emulator_settings){.free_memory = SMALL_GPU};
#endif
    assert_ok(cuflac_context_new(&context));
    assert_ok(cuflac_context_set(context, CUFLAC_CONTEXT_THREADS, 2));
    assert_ok(cuflac_encoder_new(context, &encoder));
    assert_ok(cuflac_decoder_new(context, &decoder));
    assert_ok(cuflac_device_alloc(context, 0, ROOM, (void **)&on_gpu));
    set(encoder, CUFLAC_LEVEL, 1);
    set(encoder, CUFLAC_LAX, 1);
    set(encoder, CUFLAC_BLOCK_SIZE, 256);
    set(encoder, CUFLAC_MAX_LATENCY, 1023); /* for several spans */
}

static void tear_down(void)
{
    cuflac_encoder_free(encoder);
    cuflac_decoder_free(decoder);
    cuflac_context_free(context);
    cuflac_device_free(0, on_gpu);
    ck_assert_ptr_null(current_context());
}

static size_t pcm_size(const cuflac_clip *clip)
{
    return clip->samples * (size_t)clip->channels * type_size(clip->type);
}

/* In the host's memory. */
static cuflac_clip make_clip(int32_t type, uint32_t channels, uint32_t depth)
{
    struct pcm_format format = {channels, depth, 16000};
    uint8_t *plain = make_signal(OPPOSED, &format, SAMPLES, depth);
    cf_widen_values(plain, &format, SAMPLES * channels, type, pcm[0]);
    free(plain);
    return (cuflac_clip){pcm[0],         flac[0], ROOM,        0, SAMPLES, (int32_t)channels,
                         (int32_t)depth, 16000,   .type = type};
}

static cuflac_clip copy_to_gpu(cuflac_clip clip)
{
    upload(clip.pcm, pcm_size(&clip));
    clip.pcm = on_gpu;
    clip.on_gpu = 1;
    clip.flac = flac[1];
    return clip;
}

static cuflac_status encode(cuflac_clip *clip)
{
    return cuflac_encode_clips(encoder, clip, 1, sizeof *clip);
}

static void expect_same_stream(cuflac_clip *here, cuflac_clip *there)
{
    assert_ok(encode(here));
    ck_assert_msg(encode(there) == CUFLAC_OK, "%s", there->message);
    ck_assert_uint_eq(there->flac_size, here->flac_size);
    ck_assert_mem_eq(there->flac, here->flac, here->flac_size);
}

/* Decodes into each memory, and gives the status that both have. */
static cuflac_status expect_same_audio(const cuflac_clip *encoded)
{
    cuflac_clip here = {pcm[0], encoded->flac, pcm_size(encoded), encoded->flac_size,
                        .type = encoded->type};
    cuflac_clip there = here;
    there.pcm = on_gpu;
    there.on_gpu = 1;
    memset(pcm[1], 0x55, ROOM);
    upload(pcm[1], ROOM);
    cuflac_decode_clips(decoder, &here, 1, sizeof here);
    cuflac_decode_clips(decoder, &there, 1, sizeof there);
    ck_assert_str_eq(there.message, here.message);
    ck_assert_uint_eq(there.samples, here.samples);
    download(pcm[1], here.capacity + 1);
    ck_assert_mem_eq(pcm[1], pcm[0], pcm_size(&here));
    ck_assert_int_eq(pcm[1][here.capacity], 0x55);
    return there.status;
}

static const struct {
    int32_t type;
    uint32_t channels, depth;
} kinds[] = {
    {CUFLAC_S16, 2, 16},
    {CUFLAC_S8, 1, 5},
    {CUFLAC_S24, 3, 20},
    {CUFLAC_S32, 2, 32},
    {CUFLAC_S32, 1, 12},
    {CUFLAC_S32 + CUFLAC_LEFT_JUSTIFIED, 2, 24},
    {CUFLAC_S16 + CUFLAC_LEFT_JUSTIFIED, 1, 12},
    {CUFLAC_F32, 2, 16},
    {CUFLAC_F32, 1, 32},
    {CUFLAC_F64, 2, 32},
};

/* With and without the MD5, and with each verifier. */
START_TEST(every_type_goes_both_ways)
{
    set(encoder, CUFLAC_MD5, _i % 2);
    set(encoder, CUFLAC_VERIFIER, _i % 4 < 2 ? CUFLAC_VERIFIER_FAST : CUFLAC_VERIFIER_LIBFLAC);
    cuflac_clip here = make_clip(kinds[_i].type, kinds[_i].channels, kinds[_i].depth);
    cuflac_clip there = copy_to_gpu(here);
    expect_same_stream(&here, &there);
    assert_ok(expect_same_audio(&there));
}
END_TEST

START_TEST(floats_are_rounded_and_clipped_alike)
{
    cuflac_clip here = make_clip(CUFLAC_F32, 1, 8);
    float *values = here.pcm;
    for (int i = 0; i < SAMPLES; i++)
        values[i] = (float)(2 * i - SAMPLES + 1) / 1024;
    values[0] = INFINITY;
    cuflac_clip there = copy_to_gpu(here);
    expect_same_stream(&here, &there);
}
END_TEST

START_TEST(strides_may_be_planar_and_go_backwards)
{
    cuflac_clip here = make_clip(CUFLAC_S16, 2, 16), there = copy_to_gpu(here);
    for (size_t i = 0; i < 2 * SAMPLES; i++)
        memcpy(pcm[1] + 1 + 2 * (i % 2 * SAMPLES + SAMPLES - 1 - i / 2), pcm[0] + 2 * i, 2);
    upload(pcm[1], ROOM);
    there.pcm = on_gpu + 1 + 2 * (SAMPLES - 1);
    there.strides = (int64_t[]){-2, 2 * SAMPLES};
    expect_same_stream(&here, &there);
}
END_TEST

START_TEST(a_stray_value_fails_its_clip_alone)
{
    int32_t type = (int32_t[]){CUFLAC_S32, CUFLAC_S32 + CUFLAC_LEFT_JUSTIFIED, CUFLAC_F32}[_i];
    cuflac_clip clips[3] = {make_clip(type, 2, 16)};
    memset(pcm[0] + 4 * (2 * 1100 + 1), 0x7F, 12);
    memset(pcm[0] + 4 * (2 * 1100 + 1), 0xFF, 3); /* which makes a NaN of it too */
    clips[1] = clips[2] = copy_to_gpu(clips[0]);
    clips[0].samples = clips[2].samples = 1100;
    clips[2].flac = pcm[1];
    assert_fails(encoder, cuflac_encode_clips(encoder, clips, 3, sizeof *clips),
                 CUFLAC_ERROR_ARGUMENT, "clip 1: sample 1100 of channel 1 ");
    assert_ok(clips[2].status);
    ck_assert_mem_eq(clips[2].flac, clips[0].flac, clips[0].flac_size);
}
END_TEST

/* A span holds 512 frames when it is decoded. With one thread, the caller does the host's part. */
START_TEST(each_span_is_decoded_into_its_own_place)
{
    assert_ok(cuflac_context_set(context, CUFLAC_CONTEXT_THREADS, 1 + _i));
    set(encoder, CUFLAC_BLOCK_SIZE, 16);
    set(encoder, CUFLAC_MD5, _i);
    cuflac_clip clip = make_clip(CUFLAC_S16, 8, 16);
    clip.samples *= 8;
    clip.channels = 1;
    assert_ok(encode(&clip));
    assert_ok(expect_same_audio(&clip));
}
END_TEST

/* libFLAC gives the verdict on a bad frame or a bad MD5, and decodes what has no stated length. */
START_TEST(what_the_gpu_cannot_decode_is_uploaded)
{
    cuflac_clip clip = make_clip(CUFLAC_F32, 2, 16);
    assert_ok(encode(&clip));
    if (_i < 2)
        flac[0][clip.flac_size - 1000] ^= 1;
    else if (_i == 2)
        flac[0][MD5_OFFSET] ^= 1;
    else
        memset(flac[0] + MD5_OFFSET - 4, 0, 4);
    assert_ok(cuflac_decoder_set(decoder, CUFLAC_DECODER_THROUGH_ERRORS, _i == 1));
    ck_assert_int_eq(expect_same_audio(&clip), _i % 2 ? CUFLAC_OK : CUFLAC_ERROR_INPUT);
}
END_TEST

START_TEST(memory_that_is_not_the_gpus_is_refused)
{
    cuflac_clip clip = make_clip(CUFLAC_S16, 2, 16);
    clip.on_gpu = 1;
    assert_fails(encoder, encode(&clip), CUFLAC_ERROR_ARGUMENT,
                 "clip 0: its samples are not on GPU 0");
    ck_assert_int_eq(clip.status, CUFLAC_ERROR_ARGUMENT);
    ck_assert_int_eq(cuflac_device_upload(context, 1000, on_gpu, pcm[0], 1), CUFLAC_ERROR_DEVICE);
    ck_assert_ptr_nonnull(strstr(cuflac_context_message(context), "there is no GPU 1000"));
    void *memory;
    ck_assert_int_eq(cuflac_device_alloc(context, 0, (size_t)1 << 50, &memory),
                     CUFLAC_ERROR_MEMORY);
}
END_TEST

#ifdef EMULATED

#include "tests/cuda/emulator/cuda_runtime.h"

static size_t pcm_transfers;
static bool damages_pcm;

/* No other transfer to the host has the size of the last span, in encoding or in decoding. */
static void watch_pcm(uint8_t *to, size_t size)
{
    struct cudaPointerAttributes place;
    cudaPointerGetAttributes(&place, to);
    if (place.type != cudaMemoryTypeDevice &&
        (size == 4 * (SAMPLES % 256) || size == 4 * SAMPLES)) {
        pcm_transfers++;
        to[0] ^= damages_pcm;
    }
}

START_TEST(only_the_md5_or_libflac_brings_the_audio_to_the_host)
{
    set(encoder, CUFLAC_MD5, _i == 1);
    set(encoder, CUFLAC_VERIFIER, _i == 2 ? CUFLAC_VERIFIER_LIBFLAC : CUFLAC_VERIFIER_FAST);
    cuflac_clip clip = copy_to_gpu(make_clip(CUFLAC_S16, 2, 16));
    emulator.after_transfer = watch_pcm;
    pcm_transfers = damages_pcm = false;
    assert_ok(encode(&clip));
    ck_assert_uint_eq(pcm_transfers, _i > 0);
    pcm_transfers = 0;
    assert_ok(cuflac_decode_clips(decoder, &clip, 1, sizeof clip));
    ck_assert_uint_eq(pcm_transfers, _i == 1);
}
END_TEST

START_TEST(a_faulty_gpu_fails_the_clip)
{
    cuflac_clip clip = copy_to_gpu(make_clip(CUFLAC_S16, 2, 16));
    emulator.after_transfer = watch_pcm;
    damages_pcm = _i == 0;
    emulator.fails = _i == 1;
    assert_fails(encoder, encode(&clip), CUFLAC_ERROR_DEVICE,
                 _i ? "GPU 0 failed" : "make no sense");
}
END_TEST

static void fill_late(void *stream)
{
    if (stream == &emulator)
        memcpy(on_gpu, pcm[0], ROOM);
}

START_TEST(the_callers_stream_is_waited_for_and_its_context_stays)
{
    cuflac_clip here = make_clip(CUFLAC_S16, 2, 16), there = copy_to_gpu(here);
    memset(on_gpu, 0, ROOM);
    emulator.run_stream = fill_late;
    there.cuda_stream = &emulator;
    emulated_context = &here;
    expect_same_stream(&here, &there);
    ck_assert_ptr_eq(emulated_context, &here);
    emulated_context = NULL;
}
END_TEST

#endif

void add_tests(TCase *tests)
{
#ifdef EMULATED
    skip_under_thread_sanitizer("ThreadSanitizer cannot follow the emulator's changes of context");
    tcase_add_loop_test(tests, only_the_md5_or_libflac_brings_the_audio_to_the_host, 0, 3);
    tcase_add_loop_test(tests, a_faulty_gpu_fails_the_clip, 0, 2);
    tcase_add_test(tests, the_callers_stream_is_waited_for_and_its_context_stays);
#else
    setenv("CK_FORK", "no", 1); /* a CUDA context does not survive a fork */
    struct error error;
    if (cf_device_check(0, &error) != CUFLAC_OK)
        skip_suite(error.message);
#endif
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, every_type_goes_both_ways, 0, sizeof kinds / sizeof *kinds);
    tcase_add_test(tests, floats_are_rounded_and_clipped_alike);
    tcase_add_test(tests, strides_may_be_planar_and_go_backwards);
    tcase_add_loop_test(tests, a_stray_value_fails_its_clip_alone, 0, 3);
    tcase_add_loop_test(tests, each_span_is_decoded_into_its_own_place, 0, 2);
    tcase_add_loop_test(tests, what_the_gpu_cannot_decode_is_uploaded, 0, 4);
    tcase_add_test(tests, memory_that_is_not_the_gpus_is_refused);
}
