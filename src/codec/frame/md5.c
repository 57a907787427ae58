/* MD5's buffering and padding (RFC 1321). libFLAC exports none, and no library hashes in lanes. */
#include "codec/frame/md5.h"

#include "base/bytes.h"

void cf_md5_start(struct md5 *md5)
{
    *md5 = (struct md5){.state = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476}};
}

static void advance(struct md5_input *input, size_t size)
{
    input->md5->length += size;
    input->data += size;
    input->size -= size;
}

static void hash_blocks(struct md5 *md5, const uint8_t *data, size_t blocks)
{
    uint32_t *state = md5->state;
    cf_dsp_c.md5_blocks(&state, &data, blocks);
}

/* Afterwards, either no input is left or no bytes are pending. */
static void complete_pending(struct md5_input *input)
{
    struct md5 *md5 = input->md5;
    size_t held = md5->length % MD5_BLOCK;
    if (held == 0)
        return;
    size_t size = input->size < MD5_BLOCK - held ? input->size : MD5_BLOCK - held;
    memcpy(md5->pending + held, input->data, size);
    advance(input, size);
    if (held + size == MD5_BLOCK)
        hash_blocks(md5, md5->pending, 1);
}

void cf_md5_add(struct md5 *md5, const uint8_t *data, size_t size)
{
    struct md5_input input = {md5, data, size};
    complete_pending(&input);
    hash_blocks(md5, input.data, input.size / MD5_BLOCK);
    advance(&input, input.size / MD5_BLOCK * MD5_BLOCK);
    memcpy(md5->pending, input.data, input.size);
    md5->length += input.size;
}

/* Hashes as many blocks as every input has. Lanes with no input repeat the first, for nothing. */
static void hash_together(const struct dsp *dsp, struct md5_input *inputs, uint32_t count)
{
    uint32_t unused[4] = {0}, *states[MAX_LANES];
    const uint8_t *data[MAX_LANES];
    size_t shortest = SIZE_MAX;
    for (uint32_t lane = 0; lane < dsp->lanes; lane++) {
        const struct md5_input *input = &inputs[lane < count ? lane : 0];
        states[lane] = lane < count ? input->md5->state : unused;
        data[lane] = input->data;
        shortest = input->size < shortest ? input->size : shortest;
    }
    (count > 1 ? dsp->md5_blocks : dsp->md5_alone)(states, data, shortest / MD5_BLOCK);
    for (uint32_t i = 0; i < count; i++)
        advance(&inputs[i], shortest / MD5_BLOCK * MD5_BLOCK);
}

void cf_md5_add_many(const struct dsp *dsp, struct md5_input *inputs, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        complete_pending(&inputs[i]);
    while (count > 0) {
        for (uint32_t i = count; i-- > 0;) {
            if (inputs[i].size < MD5_BLOCK) {
                cf_md5_add(inputs[i].md5, inputs[i].data, inputs[i].size);
                inputs[i] = inputs[--count];
            }
        }
        if (count > 0)
            hash_together(dsp, inputs, count);
    }
}

void cf_md5_finish(struct md5 *md5, uint8_t digest[16])
{
    uint8_t padding[MD5_BLOCK + 8] = {0x80};
    size_t size = MD5_BLOCK - (md5->length + 8) % MD5_BLOCK;
    store_le64(padding + size, md5->length * 8);
    cf_md5_add(md5, padding, size + 8);
    for (size_t i = 0; i < 4; i++)
        store_le32(digest + 4 * i, md5->state[i]);
}
