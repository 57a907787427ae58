/* Ogg FLAC as libogg reads it back: pages, packets, positions and serial numbers. */
#include "base/bytes.h"
#include "tests/support/capture.h"

#include <ogg/ogg.h>
#include <stdlib.h>

enum {
    BLOCK = 4096,
    PICTURE_SIZE = 200000 /* spans pages */
};

struct walk {
    ogg_stream_state stream;
    long pages, packets, header_packets;
    bool ended;
};

static void check_packet(struct walk *walk, const ogg_packet *packet, size_t samples)
{
    long number = walk->packets++;
    if (number == 0) {
        ck_assert_int_eq(packet->bytes, 51);
        ck_assert_mem_eq(packet->packet, "\177FLAC\1\0", 7);
        walk->header_packets = load_be16(packet->packet + 7);
    } else if (number <= walk->header_packets) {
        ck_assert(number > 1 || (packet->packet[0] & 0x7F) == FLAC__METADATA_TYPE_VORBIS_COMMENT);
        ck_assert_int_eq(packet->packet[0] >> 7, number == walk->header_packets);
        ck_assert_int_eq(packet->granulepos, 0); /* so it ends a page */
    } else {
        size_t end = (size_t)(number - walk->header_packets) * BLOCK;
        ck_assert_uint_eq(load_be16(packet->packet), 0xFFF8);
        ck_assert(packet->granulepos == -1 ||
                  (size_t)packet->granulepos == (end < samples ? end : samples));
    }
}

/* Asserts that the capture is one whole logical stream. */
static void check_pages(const struct capture *capture, size_t samples)
{
    ogg_sync_state sync;
    ogg_sync_init(&sync);
    memcpy(ogg_sync_buffer(&sync, (long)capture->size), capture->data, capture->size);
    ogg_sync_wrote(&sync, (long)capture->size);
    struct walk walk = {0};
    ogg_stream_init(&walk.stream, (int)load_le32(capture->data + 14));

    ogg_page page;
    for (size_t at = 0; at < capture->size; at += (size_t)(page.header_len + page.body_len)) {
        ck_assert(!walk.ended && ogg_sync_pageout(&sync, &page) == 1);
        ck_assert_int_eq(ogg_page_bos(&page) != 0, walk.pages == 0);
        ck_assert_int_eq(ogg_page_pageno(&page), walk.pages++);
        ck_assert_int_eq(ogg_stream_pagein(&walk.stream, &page), 0);
        for (ogg_packet packet; ogg_stream_packetout(&walk.stream, &packet) == 1;)
            check_packet(&walk, &packet, samples);
        walk.ended = ogg_page_eos(&page);
        ck_assert(!walk.ended || (size_t)ogg_page_granulepos(&page) == samples);
    }
    ck_assert(walk.ended);
    ck_assert_int_eq(walk.packets, 1 + walk.header_packets + (long)(samples + BLOCK - 1) / BLOCK);
    ogg_stream_clear(&walk.stream);
    ogg_sync_clear(&sync);
}

START_TEST(pages_make_one_whole_stream)
{
    static const size_t lengths[] = {0, 1, BLOCK, 5 * BLOCK, 9 * BLOCK + 1};
    static const uint8_t picture[PICTURE_SIZE];
    bool seekable = _i & 1;
    uint32_t channels = _i & 4 ? 8 : 1; /* with eight, a frame spans pages too */
    int32_t *audio = make_audio(10 * BLOCK * channels, 32, 1);
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_OGG, 1);
    set(encoder, CUFLAC_LIVE, _i >> 1 & 1);
    set(encoder, CUFLAC_LEVEL, 0);
    set(encoder, CUFLAC_BLOCK_SIZE, BLOCK);
    set(encoder, CUFLAC_CHANNELS, channels);
    set(encoder, CUFLAC_BITS_PER_SAMPLE, 32);
    assert_ok(cuflac_encoder_add_picture(encoder, 3, "image/x", NULL, 1, 1, 1, 0, picture,
                                         sizeof picture));

    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        struct capture capture = capture_new();
        assert_ok(capture_encode(encoder, &capture, seekable, audio, lengths[i]));
        ck_assert_uint_eq(capture.samples, lengths[i]);
        check_pages(&capture, lengths[i]);
        struct played played = play(&capture, audio, lengths[i]);
        ck_assert_uint_eq(played.info.total_samples, seekable ? lengths[i] : 0);
        ck_assert_ptr_null(played_block(&played, FLAC__METADATA_TYPE_SEEKTABLE));
        played_free(&played);
        capture_free(&capture);
    }
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

static uint32_t serial_number(cuflac_encoder *encoder)
{
    struct capture capture = capture_new();
    assert_ok(capture_encode(encoder, &capture, true, NULL, 0));
    check_pages(&capture, 0);
    uint32_t number = load_le32(capture.data + 14);
    capture_free(&capture);
    return number;
}

START_TEST(the_serial_number_follows_the_header_unless_it_is_set)
{
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_OGG, 1);
    uint32_t first = serial_number(encoder);
    ck_assert_uint_eq(serial_number(encoder), first);
    assert_ok(cuflac_encoder_add_tag(encoder, "TITLE", "another"));
    ck_assert_uint_ne(serial_number(encoder), first);
    set(encoder, CUFLAC_OGG_SERIAL_NUMBER, UINT32_MAX);
    ck_assert_uint_eq(serial_number(encoder), UINT32_MAX);
    cuflac_encoder_free(encoder);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, pages_make_one_whole_stream, 0, 8);
    tcase_add_test(tests, the_serial_number_follows_the_header_unless_it_is_set);
}
