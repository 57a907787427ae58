/*
 * cuflac's decoder against libFLAC: in plain C, in vectors, and as kernels in the emulator. It must
 * take every valid frame. Of any other it must give libFLAC's samples, or hand it over.
 *
 * A case's first bytes pick valid frames, and the rest change them. The CRC-16 is then put right.
 */
#include "codec/decode/framing.h"
#include "pipeline/cpu_backend.h"
#include "tests/cuda/emulator/emulator.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/any_frame.h"
#include "tests/support/sanitizers.h"

static cuflac_status run_with(enum instruction_set set, uint32_t stages, struct span *span)
{
    static struct coder coders[ISA_COUNT];
    coders[set].dsp = cf_dsp(set);
    return cf_coder_run(&coders[set], stages, span);
}

static void damage(struct span *span, struct supply *supply)
{
    while (supply->size >= 4) {
        uint32_t frame = take_byte(supply) % span->job.frame_count,
                 bytes = span->sizes[frame].bytes;
        uint8_t *data = span->data;
        for (uint32_t i = 0; i < frame; i++)
            data += span->sizes[i].bytes;
        uint32_t scale = take_byte(supply), place = take_byte(supply) * (1 + scale % 32);
        uint32_t change = take_byte(supply);
        if (scale < 224)
            data[place % bytes] ^= (uint8_t)(1 << change % 8);
        else
            memset(data + place % bytes, change % 2 ? 0 : 255,
                   min_u32(change, bytes - place % bytes));
        close_frame(data, bytes);
    }
}

/* A valid span lies behind the other on the device, and shows any write beyond that. */
static bool decode_in_emulator(struct span *span, uint64_t random)
{
    static void *gpu;
    struct error error;
    const struct backend *backend = cf_gpu_backend(&error);
    emulator = (struct emulator_settings){.backwards = random % 2, .free_memory = SMALL_GPU};
    REQUIRE(gpu || backend->open(0, NULL, 0, &gpu, &error) == CUFLAC_OK);

    struct span *witness = any_frames(span->shape, &random);
    struct span_batch batch = {STAGE_DECODE, 2, {span, witness}};
    cf_sum_input(&cf_dsp_c, span);
    cf_sum_input(&cf_dsp_c, witness);
    REQUIRE(backend->run(gpu, 0, &batch, &error) == CUFLAC_OK);
    REQUIRE(run_with(ISA_C, STAGE_CHECK | STAGE_LIBFLAC, witness) == CUFLAC_OK);
    free(witness);
    return run_with(ISA_C, STAGE_CHECK, span) == CUFLAC_OK;
}

static void find_frames(const struct span *span)
{
    const uint8_t *data = span->data, *end = data + span->size;
    for (uint32_t i = 0; i < span->job.frame_count; data += span->sizes[i++].bytes) {
        struct frame_header header;
        REQUIRE(cf_peek_header(&span->shape->layout, data, (size_t)(end - data), &header));
        REQUIRE(cf_measure_frame(&cf_dsp_c, &span->shape->layout, &header, data,
                                 (size_t)(end - data), true) == span->sizes[i].bytes);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct supply supply = {data, size};
    uint64_t random = 0;
    for (int i = 0; i < 4; i++)
        random = random << 8 | take_byte(&supply);
    struct span_shape shape = any_shape(&random);
    struct span *span = any_frames(&shape, &random);
    REQUIRE(run_with(ISA_C, STAGE_LIBFLAC, span) == CUFLAC_OK);
    find_frames(span);
    bool is_valid = supply.size < 4;
    damage(span, &supply);

    bool is_sound = is_valid;
    for (enum instruction_set set = ISA_C; set <= cf_cpu_instruction_set(); set++) {
        memset(span->pcm, 0x55, span_pcm_size(span));
        bool decoded = run_with(set, STAGE_DECODE, span) == CUFLAC_OK;
        is_sound |= decoded && set == ISA_C;
        REQUIRE(decoded == is_sound);
        REQUIRE(!decoded || run_with(set, STAGE_LIBFLAC, span) == CUFLAC_OK);
    }
    /* The emulator is a hundred times as slow, and ThreadSanitizer cannot follow it. */
    if (next_random(&random) % 8 == 0 && !UNDER_THREAD_SANITIZER) {
        memset(span->pcm, 0x55, span_pcm_size(span));
        REQUIRE(decode_in_emulator(span, random) == is_sound);
        REQUIRE(!is_sound || run_with(ISA_C, STAGE_LIBFLAC, span) == CUFLAC_OK);
    }
    free(span);
    return 0;
}
