/* Mixes words into independent lanes, which a processor works on side by side. */
#include "batch/digest.h"

#include "base/bytes.h"
#include "base/numbers.h"

#include <string.h>

/* Each step can be undone, so a change to one word always changes the result. */
static uint64_t mix(uint64_t state, uint64_t word)
{
    state = (state ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    state = (state ^ state >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return (state ^ state >> 29) + 1;
}

static void add_blocks(struct digest *digest, const uint8_t *data, size_t blocks)
{
    uint64_t lanes[DIGEST_LANES];
    memcpy(lanes, digest->lanes, sizeof lanes);
    for (; blocks > 0; blocks--, data += DIGEST_BLOCK)
#pragma GCC unroll 4
        for (size_t i = 0; i < DIGEST_LANES; i++)
            lanes[i] = mix(lanes[i], load_le64(data + 8 * i));
    memcpy(digest->lanes, lanes, sizeof lanes);
}

void cf_digest_add(struct digest *digest, const void *data, size_t size)
{
    const uint8_t *next = data;
    for (size_t taken; size > 0; next += taken, size -= taken, digest->length += taken) {
        size_t held = (size_t)(digest->length % DIGEST_BLOCK);
        if (held == 0 && size >= DIGEST_BLOCK) {
            taken = size - size % DIGEST_BLOCK;
            add_blocks(digest, next, taken / DIGEST_BLOCK);
        } else {
            taken = (size_t)min_u64(size, DIGEST_BLOCK - held);
            memcpy(digest->pending + held, next, taken);
            add_blocks(digest, digest->pending, (held + taken) / DIGEST_BLOCK);
        }
    }
}

uint64_t cf_digest_value(const struct digest *digest)
{
    struct digest last = *digest;
    size_t held = (size_t)(last.length % DIGEST_BLOCK);
    memset(last.pending + held, 0, DIGEST_BLOCK - held);
    add_blocks(&last, last.pending, 1);
    uint64_t value = last.length;
    for (size_t i = 0; i < DIGEST_LANES; i++)
        value = mix(value, last.lanes[i]);
    return value;
}

uint64_t cf_digest_of(const void *data, size_t size)
{
    struct digest digest = {0};
    cf_digest_add(&digest, data, size);
    return cf_digest_value(&digest);
}
