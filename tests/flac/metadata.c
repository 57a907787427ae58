/* Text, tags, pictures and seek point specifications, before they reach a stream. */
#include "flac/metadata/metadata.h"
#include "base/text.h"
#include "flac/metadata/image.h"
#include "tests/support/capture.h"

#include <stdlib.h>

#define BYTES(literal) (literal), sizeof(literal) - 1

static struct error error;

START_TEST(text_is_what_it_declares_or_utf8_or_what_is_named)
{
    static const struct {
        const char *declared, *otherwise;
        const char *data;
        size_t size;
        const char *text;
        bool is_whole;
    } cases[] = {
        {NULL, "CP1251", BYTES(""), "", true},
        {NULL, "CP1251", BYTES("né\0\0"), "né", true},
        {NULL, "CP1251", BYTES("\xE4\xE0"), "да", true},
        {NULL, "CP1251", BYTES("\xEF\xBB\xBFné"), "né", true},
        {NULL, "CP1251", BYTES("\xFF\xFEn\0\xE9\0"), "né", true},
        {NULL, "CP1255", BYTES("\xE0"), "א", true},
        {NULL, "UTF-16LE", BYTES("n\0o\0"), "no", true},
        {NULL, "UTF-8", BYTES("n\xE9z"), "n", false},
        {NULL, "WINDOWS-1252", BYTES("n\xE9 \x80\x92"), "né €’", true},
        {NULL, "WINDOWS-1252", BYTES("a\x81z"), "a", false},
        {NULL, "CP932", BYTES("\x83\x5C\x83"), "ソ", false},
        {"LATIN1", "CP1251", BYTES("é"), "Ã©", true},
        {"UTF-16LE", "CP1251", BYTES("\x34\xD8\x1E\xDD"), "𝄞", true},
        {"UTF-16LE", "CP1251", BYTES("\xFE\xFF\xD8\x34\xDD\x1E"), "𝄞", true},
        {"UTF-16BE", "CP1251", BYTES("\0x\xFF\xFF\0y"), "x", false},
        {"UTF-8", "CP1251", BYTES("x\xE4y"), "x", false},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct text text;
        struct view bytes = {(const uint8_t *)cases[i].data, cases[i].size};
        assert_ok(cf_text_convert(bytes, cases[i].declared, cases[i].otherwise, &text, &error));
        ck_assert_str_eq(text.string, cases[i].text);
        ck_assert_msg(text.is_whole == cases[i].is_whole, "case %zu", i);
        free(text.string);
    }
}
END_TEST

START_TEST(invalid_utf8_is_recognised)
{
    static const char *const invalid[] = {"\x80",         "\xC1\xBF",         "\xE0\x9F\xBF",
                                          "\xED\xA0\x80", "\xEF\xBF\xBE",     "\xF4\x90\x80\x80",
                                          "\xE2\x82",     "\xF8\x88\x80\x80", "\xC3("};
    for (size_t i = 0; i < sizeof invalid / sizeof *invalid; i++)
        ck_assert_msg(!cf_text_is_utf8(invalid[i], strlen(invalid[i])), "case %zu", i);
    ck_assert(cf_text_is_utf8(BYTES("\x7F\xC2\x80\xE0\xA0\x80\xEF\xBF\xBD\xF4\x8F\xBF\xBF")));
}
END_TEST

START_TEST(bad_tags_are_refused)
{
    static const char *const names[] = {"", "A=B", "A\nB", "É", "~"};
    cuflac_encoder *encoder = new_encoder();
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        assert_fails(encoder, cuflac_encoder_add_tag(encoder, names[i], "x"), CUFLAC_ERROR_ARGUMENT,
                     "name");
    assert_fails(encoder, cuflac_encoder_add_tag(encoder, "A", "\xE9"), CUFLAC_ERROR_ARGUMENT,
                 "not UTF-8");
    assert_fails(encoder,
                 cuflac_encoder_add_tag_from_text(encoder, "A", BYTES("\xEF\xBB\xBFx\ny\0z")),
                 CUFLAC_ERROR_ARGUMENT, "line 2");
    assert_fails(encoder,
                 cuflac_encoder_add_tag_from_text(encoder, "A", BYTES("\xFF\xFE\n\0\n\0x")),
                 CUFLAC_ERROR_ARGUMENT, "line 3");
    assert_ok(cuflac_encoder_add_tag_from_text(encoder, "A", BYTES("a real \uFFFD\0")));
    assert_ok(cuflac_encoder_add_tag_from_text(encoder, "A", NULL, 0));
    cuflac_encoder_free(encoder);
}
END_TEST

START_TEST(a_named_charset_holds_until_it_is_reset)
{
    cuflac_encoder *encoder = new_encoder();
    assert_ok(cuflac_encoder_set_charset(encoder, "CP932"));
    assert_fails(encoder, cuflac_encoder_set_charset(encoder, "Klingon"), CUFLAC_ERROR_ARGUMENT,
                 "Klingon");
    assert_fails(encoder, cuflac_encoder_set_charset(encoder, ""), CUFLAC_ERROR_ARGUMENT,
                 "no encoding");
    assert_fails(encoder, cuflac_encoder_add_tag_from_text(encoder, "A", BYTES("\n\x83")),
                 CUFLAC_ERROR_ARGUMENT, "line 2");
    assert_ok(cuflac_encoder_add_tag_from_text(encoder, "A", BYTES("\x83\x5C")));
    assert_ok(cuflac_encoder_set_charset(encoder, NULL));
    setenv("LC_ALL", "C", 1);
    assert_fails(encoder, cuflac_encoder_add_tag_from_text(encoder, "A", BYTES("\r\x83\x5C")),
                 CUFLAC_ERROR_ARGUMENT, "line 2");
    ck_assert_int_eq(cuflac_encoder_cause(encoder), CUFLAC_CAUSE_CHARSET);
    cuflac_encoder_free(encoder);
}
END_TEST

enum {
    MANY_TAGS = 300000
};

/* In quadratic time, this would take minutes. */
START_TEST(many_tags_are_quick_to_add_and_to_remove)
{
    struct blocks blocks = {0};
    cuflac_status status = CUFLAC_OK;
    for (int i = 0; i < MANY_TAGS && status == CUFLAC_OK; i++)
        status = cf_blocks_add_tag(&blocks, "A", "x", &error);
    assert_ok(status);
    ck_assert_uint_eq(cf_blocks_tag_count(&blocks), MANY_TAGS);
    assert_ok(cf_blocks_add_tag(&blocks, "B", "y", &error));
    uint32_t length = blocks.tag_block->length;
    ck_assert(cf_blocks_remove_tag(&blocks, "a") && !cf_blocks_remove_tag(&blocks, "a"));
    ck_assert_str_eq(cf_blocks_tag(&blocks, "B"), "y");
    ck_assert_uint_eq(length - blocks.tag_block->length, MANY_TAGS * (4 + strlen("A=x")));
    cf_blocks_clear(&blocks);
}
END_TEST

START_TEST(a_block_may_be_just_under_16_mib)
{
    char *large = calloc(MAX_BLOCK_LENGTH + 1, 1);
    ck_assert_ptr_nonnull(large);
    memset(large, 'x', MAX_BLOCK_LENGTH);
    const uint8_t *id = (const uint8_t *)"test";
    cuflac_encoder *encoder = new_encoder();
    assert_fails(encoder, cuflac_encoder_add_tag(encoder, "A", large), CUFLAC_ERROR_ARGUMENT,
                 "16 MiB");
    assert_fails(encoder, cuflac_encoder_add_application(encoder, id, large, MAX_BLOCK_LENGTH - 3),
                 CUFLAC_ERROR_ARGUMENT, "16 MiB");
    assert_fails(
        encoder,
        cuflac_encoder_add_picture(encoder, 3, "x", "", 0, 0, 0, 0, large, MAX_BLOCK_LENGTH - 32),
        CUFLAC_ERROR_ARGUMENT, "16 MiB");
    assert_ok(
        cuflac_encoder_add_picture(encoder, 3, "x", "", 0, 0, 0, 0, large, MAX_BLOCK_LENGTH - 33));

    struct capture capture = capture_new();
    assert_ok(capture_encode(encoder, &capture, true, NULL, 0));
    struct played played = play(&capture, NULL, 0);
    ck_assert_uint_eq(played.blocks[2]->length, MAX_BLOCK_LENGTH);
    played_free(&played);
    capture_free(&capture);
    cuflac_encoder_free(encoder);
    free(large);
}
END_TEST

#define PNG_HEAD "\x89PNG\r\n\x1A\n\0\0\0\rIHDR\0\0\1\x2C\0\0\0\xC8"
#define JPEG_FRAME(marker) "\xFF" marker "\0\x11\x08\0\xC8\1\x2C\3"

/* Each image is 300 by 200. */
static const struct {
    const char *data;
    size_t size;
    const char *mime_type;
    uint32_t depth, colors;
} images[] = {
    {BYTES(PNG_HEAD "\x08\6"), "image/png", 32, 0},
    {BYTES(PNG_HEAD "\x10\0"), "image/png", 16, 0},
    {BYTES(PNG_HEAD "\4\3\0\0\0....\0\0\0\1sRGB.....\0\0\0\x1EPLTE"), "image/png", 24, 10},
    {BYTES("\xFF\xD8" JPEG_FRAME("\xC0")), "image/jpeg", 24, 0},
    {BYTES("\xFF\xD8\xFF\xE1\0\x0C\xFF\xC0\0\x11\x08\0\1\0\1\3\xFF\xC4\0\2\xFF" JPEG_FRAME("\xC2")),
     "image/jpeg", 24, 0},
    {BYTES("GIF89a\x2C\1\xC8\0\xF3"), "image/gif", 24, 16},
};

START_TEST(images_give_their_dimensions)
{
    struct image image = cf_image_inspect((const uint8_t *)images[_i].data, images[_i].size);
    ck_assert_str_eq(image.mime_type, images[_i].mime_type);
    ck_assert(image.width == 300 && image.height == 200);
    ck_assert_uint_eq(image.depth, images[_i].depth);
    ck_assert_uint_eq(image.colors, images[_i].colors);

    /* A copy of the exact size, so that a sanitizer sees any read beyond it. */
    for (size_t size = 1; size < images[_i].size; size++) {
        uint8_t *part = malloc(size);
        ck_assert_ptr_nonnull(part);
        image = cf_image_inspect(memcpy(part, images[_i].data, size), size);
        ck_assert(image.width == 0 || image.width == 300);
        free(part);
    }
}
END_TEST

START_TEST(bad_pictures_are_refused)
{
    static const struct {
        uint32_t type;
        const char *mime_type, *description, *data, *words;
    } cases[] = {
        {21, "image/x", "", "x", "0 to 20"},     {3, "image/x", "", "", "empty"},
        {3, NULL, "", "BM", "PNG, JPEG or GIF"}, {3, NULL, "", "GIF89a", "whole"},
        {3, "image/\n", "", "x", "ASCII"},       {3, "image/x", "\xE9", "x", "UTF-8"},
        {1, "image/png", "", "x", "32 by 32"},   {2, "image/x", "", "x", "only one"},
    };
    cuflac_encoder *encoder = new_encoder();
    assert_ok(cuflac_encoder_add_picture(encoder, 2, "image/x", NULL, 0, 0, 0, 0, "x", 1));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(encoder,
                     cuflac_encoder_add_picture(encoder, cases[i].type, cases[i].mime_type,
                                                cases[i].description, 0, 0, 0, 0, cases[i].data,
                                                strlen(cases[i].data)),
                     CUFLAC_ERROR_ARGUMENT, cases[i].words);
    cuflac_encoder_free(encoder);
}
END_TEST

START_TEST(bad_seek_points_are_refused)
{
    static const char *const bad[] = {"",     "x",   "s",       "0x",
                                      "0s",   "-1",  "1.5",     "1.5x",
                                      "10 s", "1e3", "932068x", "99999999999999999999"};
    struct seek_requests requests = {0};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        ck_assert_msg(cf_seek_requests_add(&requests, bad[i], &error) == CUFLAC_ERROR_ARGUMENT,
                      "'%s' was taken", bad[i]);
    ck_assert_uint_eq(requests.count, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, text_is_what_it_declares_or_utf8_or_what_is_named);
    tcase_add_test(tests, many_tags_are_quick_to_add_and_to_remove);
    tcase_add_test(tests, a_named_charset_holds_until_it_is_reset);
    tcase_add_test(tests, invalid_utf8_is_recognised);
    tcase_add_test(tests, bad_tags_are_refused);
    tcase_add_test(tests, a_block_may_be_just_under_16_mib);
    tcase_add_loop_test(tests, images_give_their_dimensions, 0, sizeof images / sizeof *images);
    tcase_add_test(tests, bad_pictures_are_refused);
    tcase_add_test(tests, bad_seek_points_are_refused);
}
