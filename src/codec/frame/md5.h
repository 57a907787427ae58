/* MD5 of one stream, or of several at once in the lanes of a vector. */
#ifndef CUFLAC_CODEC_FRAME_MD5_H
#define CUFLAC_CODEC_FRAME_MD5_H

#include "codec/dsp/dsp.h"

struct md5 {
    uint32_t state[4];
    uint64_t length;
    uint8_t pending[MD5_BLOCK];
};

struct md5_input {
    struct md5 *md5;
    const uint8_t *data;
    size_t size;
};

void cf_md5_start(struct md5 *md5);
void cf_md5_add(struct md5 *md5, const uint8_t *data, size_t size);

/* Adds to up to dsp->lanes different sums. Uses up `inputs`. */
void cf_md5_add_many(const struct dsp *dsp, struct md5_input *inputs, uint32_t count);

void cf_md5_finish(struct md5 *md5, uint8_t digest[16]);

#endif
