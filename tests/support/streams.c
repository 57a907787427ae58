/* Encodes and decodes through the pipeline's own calls. */
#include "tests/support/streams.h"

#include "base/numbers.h"
#include "pipeline/decoding.h"
#include "pipeline/encoding.h"
#include "tests/support/signals.h"

#include <check.h>
#include <stdlib.h>

static cuflac_status keep_frames(void *user, const struct frame_run *run, bool from_device,
                                 struct error *error)
{
    (void)error;
    struct encoded *encoded = user;
    memcpy(encoded->data + encoded->size, run->data, run->size);
    encoded->size += run->size;
    encoded->device_frames += from_device ? run->count : 0;
    return CUFLAC_OK;
}

static cuflac_status feed(struct stream *stream, const struct encoding_options *options,
                          const uint8_t *pcm, uint32_t samples, struct encoded *encoded)
{
    size_t stride = pcm_stride(&options->shape.layout.format);
    TRY(cf_encoding_start(stream, options, &encoded->error));
    for (size_t done = 0, count; done < samples; done += count) {
        uint8_t *room;
        TRY(cf_encoding_buffer(stream, &room, &count, &encoded->error));
        count = min_u64(count, samples - done);
        memcpy(room, pcm + stride * done, stride * count);
        TRY(cf_encoding_commit(stream, count, &encoded->error));
    }
    return cf_encoding_finish(stream, encoded->digests[1], &encoded->error);
}

struct encoded encode_notes(struct pipeline *pipeline, const struct span_shape *shape,
                            uint32_t samples)
{
    struct encoded encoded = {.data = malloc((samples / shape->samples + 1) * shape->data_bytes)};
    struct encoding_options options = {
        .shape = *shape, .md5 = true, .deliver = keep_frames, .user = &encoded};
    struct stream *stream;
    ck_assert_int_eq(cf_stream_new(pipeline, &stream, &encoded.error), CUFLAC_OK);
    uint8_t *pcm = make_signal(NOTES, &shape->layout.format, samples, 1);
    if (shape->stages & STAGE_LOUDNESS)
        ck_assert(!cf_loudness_new(&shape->layout.format, 3, &options.loudness, &encoded.error));
    if (feed(stream, &options, pcm, samples, &encoded) == CUFLAC_OK && options.loudness)
        encoded.gain = cf_loudness_gain(&options.loudness, 1);
    cf_stream_free(stream);
    cf_loudness_free(options.loudness);
    free(pcm);

    struct md5 md5;
    cf_md5_start(&md5);
    cf_md5_add(&md5, encoded.data, encoded.size);
    cf_md5_finish(&md5, encoded.digests[0]);
    return encoded;
}

static size_t read_frames(void *user, uint8_t *to, size_t size)
{
    struct encoded *left = user;
    size = min_u64(size, left->size);
    memcpy(to, left->data, size);
    left->data += size;
    left->size -= size;
    return size;
}

static bool has_digest(struct md5 md5, const uint8_t expected[16])
{
    uint8_t found[16];
    cf_md5_finish(&md5, found);
    return memcmp(found, expected, sizeof found) == 0;
}

bool decodes_whole(struct pipeline *pipeline, const struct stream_layout *layout,
                   const struct encoded *encoded, bool by_libflac)
{
    struct encoded left = *encoded;
    struct decoding_options options = {.layout = *layout,
                                       .md5 = true,
                                       .by_libflac = by_libflac,
                                       .read = read_frames,
                                       .user = &left};
    struct stream *stream;
    ck_assert_int_eq(cf_stream_new(pipeline, &stream, &left.error), CUFLAC_OK);
    ck_assert_int_eq(cf_decoding_start(stream, &options, &left.error), CUFLAC_OK);

    struct md5 md5;
    struct decoded decoded;
    cf_md5_start(&md5);
    while (cf_decoding_next(stream, &decoded, &left.error) == CUFLAC_OK && decoded.samples > 0)
        cf_md5_add(&md5, decoded.pcm, decoded.samples * pcm_stride(&layout->format));
    bool whole = has_digest(md5, encoded->digests[1]) &&
                 has_digest(cf_decoding_md5(stream), encoded->digests[1]);
    cf_stream_free(stream);
    return whole;
}
