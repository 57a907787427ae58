/* Checksums, the checks on plans, and verification. */
#include "codec/dsp/crc16.h"
#include "codec/frame/md5.h"
#include "tests/support/spans.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

static void assert_digest(struct md5 *md5, const char *expected)
{
    uint8_t digest[16];
    char text[33];
    cf_md5_finish(md5, digest);
    for (size_t i = 0; i < 16; i++)
        snprintf(text + 2 * i, 3, "%02x", digest[i]);
    ck_assert_str_eq(text, expected);
}

/* The values are from RFC 1321's test suite, and the usual check of this CRC. */
START_TEST(checksums_of_known_messages)
{
    struct md5 md5;
    cf_md5_start(&md5);
    assert_digest(&md5, "d41d8cd98f00b204e9800998ecf8427e");
    cf_md5_start(&md5);
    for (int i = 0; i < 8; i++)
        cf_md5_add(&md5, (const uint8_t *)"1234567890", 10);
    assert_digest(&md5, "57edf4a22be3c955ac49da2e2107b67a");
    ck_assert_uint_eq(cf_dsp_c.crc16((const uint8_t *)"123456789", 9), 0xFEE8);
}
END_TEST

START_TEST(the_crc_of_words_is_that_of_their_bytes)
{
    uint8_t *data = make_signal(NOISE, &(struct pcm_format){1, 8, 1}, 4096, 1);
    for (uint32_t size = 0, crc = 0; size < 4096; crc = crc16_add(crc, data[size++]))
        ck_assert_uint_eq(cf_dsp_c.crc16(data, size), crc);
    free(data);
}
END_TEST

START_TEST(hashing_in_lanes_equals_hashing_alone)
{
    const struct dsp *dsp = cf_dsp(cf_cpu_instruction_set());
    uint8_t *data = make_signal(NOISE, &(struct pcm_format){1, 8, 1}, 2000, 1);
    uint64_t random = 1;
    struct md5 together[MAX_LANES], alone[MAX_LANES];
    for (uint32_t i = 0; i < MAX_LANES; i++) {
        cf_md5_start(&together[i]);
        cf_md5_start(&alone[i]);
    }
    for (uint32_t round = 0; round < 100; round++) {
        struct md5_input inputs[MAX_LANES];
        uint32_t count = 1 + round % dsp->lanes;
        for (uint32_t i = 0; i < count; i++) {
            inputs[i] = (struct md5_input){&together[i], data + i, next_random(&random) % 1000};
            cf_md5_add(&alone[i], inputs[i].data, inputs[i].size);
        }
        cf_md5_add_many(dsp, inputs, count);
    }
    for (uint32_t i = 0; i < MAX_LANES; i++) {
        uint8_t a[16], b[16];
        cf_md5_finish(&together[i], a);
        cf_md5_finish(&alone[i], b);
        ck_assert_mem_eq(a, b, 16);
    }
    free(data);
}
END_TEST

/* Three frames of 16-bit stereo, coded and verified. */
static struct span_shape shape;
static struct span *span;

static void code_span(void)
{
    struct search_request request = level_request(8);
    request.block_size = 1024;
    struct search_params params = params_for(&request, &(struct pcm_format){2, 16, 44100});
    shape = cf_encoding_shape(&params, STAGE_LIBFLAC);
    span = make_span(&shape, NOTES, 3000);
    ck_assert_int_eq(run_on_cpu(shape.stages, span), CUFLAC_OK);
}

static void free_span(void)
{
    free(span);
}

/* Both verifiers must give one verdict. */
static cuflac_status verify_span(void)
{
    cuflac_status status = run_on_cpu(STAGE_VERIFY, span);
    ck_assert_int_eq(run_on_cpu(STAGE_LIBFLAC, span), status);
    return status;
}

START_TEST(a_corrupted_frame_fails_verification)
{
    for (size_t bit = 0; bit < 8 * span->size; bit += bit < 400 ? 1 : 97) {
        span->data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        ck_assert_int_eq(verify_span(), CUFLAC_ERROR_VERIFY);
        span->data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    ck_assert_int_eq(verify_span(), CUFLAC_OK);
}
END_TEST

START_TEST(a_missing_frame_fails_verification)
{
    if (_i == 0)
        memmove(span->data + span->sizes[0].bytes, span->data + span->size - span->sizes[2].bytes,
                span->sizes[2].bytes);
    span->size -= span->sizes[1 + _i].bytes;
    ck_assert_int_eq(verify_span(), CUFLAC_ERROR_VERIFY);
    ck_assert_uint_eq(span->mismatch.frame, 1U + (uint32_t)_i);
}
END_TEST

START_TEST(a_mismatch_names_the_frame_channel_and_sample)
{
    span->pcm[4 * 2500 + 2] ^= 1;
    ck_assert_int_eq(verify_span(), CUFLAC_ERROR_VERIFY);
    ck_assert_uint_eq(span->mismatch.frame, 2);
    ck_assert_ptr_nonnull(strstr(span->mismatch.detail, "channel 1, sample 2500: decoded"));
}
END_TEST

/* libFLAC reads each number back, and verification compares it. */
START_TEST(numbers_of_every_length)
{
    for (uint32_t bits = 10; bits <= 40; bits++) {
        shape.params.variable_blocks = _i;
        shape.layout.min_block = shape.params.min_block = _i ? MIN_BLOCK : shape.params.max_block;
        span->first_sample = ((uint64_t)1 << min_u32(bits, _i ? 35 : 40)) - 1024;
        ck_assert_int_eq(run_on_cpu(shape.stages, span), CUFLAC_OK);
        ck_assert_int_eq(run_on_cpu(STAGE_DECODE, span), CUFLAC_OK);
        ck_assert_uint_eq(span->data[1], 0xF8U + (uint32_t)_i);
    }
}
END_TEST

/*
 * Whatever a plan says, it is refused or gives frames that verify and are no larger than verbatim.
 */
START_TEST(no_plan_can_cost_audio)
{
    struct search_job *job = &span->job;
    uint64_t random = 1;
    uint32_t refused = 0;
    for (uint32_t round = 0; round < 2000; round++) {
        uint32_t place = next_random(&random) % (offsetof(struct subframe_plan, rice) + 4);
        uint8_t *byte = round % 8 ? (uint8_t *)&job->subframes[round % 6] + place
                                  : (uint8_t *)job->frames + place % (3 * sizeof *job->frames);
        uint8_t kept = *byte;
        *byte = (uint8_t)(round % 2 ? next_random(&random) : next_random(&random) % 5);
        cuflac_status status = run_on_cpu(STAGE_PACK | STAGE_LIBFLAC, span);
        ck_assert(status == CUFLAC_ERROR_DEVICE || (status == CUFLAC_OK && span->size < 12100));
        refused += status != CUFLAC_OK;
        *byte = kept;
    }
    ck_assert_uint_gt(refused, 1000);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, code_span, free_span);
    tcase_add_test(tests, checksums_of_known_messages);
    tcase_add_test(tests, the_crc_of_words_is_that_of_their_bytes);
    tcase_add_test(tests, hashing_in_lanes_equals_hashing_alone);
    tcase_add_test(tests, a_corrupted_frame_fails_verification);
    tcase_add_loop_test(tests, a_missing_frame_fails_verification, 0, 2);
    tcase_add_test(tests, a_mismatch_names_the_frame_channel_and_sample);
    tcase_add_loop_test(tests, numbers_of_every_length, 0, 2);
    tcase_add_test(tests, no_plan_can_cost_audio);
}
