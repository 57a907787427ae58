/*
 * A fast 64-bit digest of bytes that come in pieces of any size. It tells whether content has
 * changed by accident, and is no defence against a forger. A mirror's record stores these digests,
 * so a change to them needs a new version of the record.
 */
#ifndef CUFLAC_BATCH_DIGEST_H
#define CUFLAC_BATCH_DIGEST_H

#include <stddef.h>
#include <stdint.h>

enum {
    DIGEST_LANES = 4,
    DIGEST_BLOCK = DIGEST_LANES * 8
};

/* All zero is the digest of nothing. */
struct digest {
    uint64_t lanes[DIGEST_LANES];
    uint64_t length;
    uint8_t pending[DIGEST_BLOCK];
};

void cf_digest_add(struct digest *digest, const void *data, size_t size);
uint64_t cf_digest_value(const struct digest *digest);

/* Of bytes that come in one piece. */
uint64_t cf_digest_of(const void *data, size_t size);

#endif
