/* Writes valid frames in every way that the format allows, though no encoder would choose most. */
#ifndef CUFLAC_TESTS_SUPPORT_ANY_FRAME_H
#define CUFLAC_TESTS_SUPPORT_ANY_FRAME_H

#include "pipeline/span.h"
#include "tests/support/signals.h"

/* A layout by chance, whose blocks are short. */
struct span_shape any_shape(uint64_t *random);

/* A span of a few frames with their PCM, coded by chance. It is to be freed. */
struct span *any_frames(const struct span_shape *shape, uint64_t *random);

/* Sets a frame's CRC-16 to fit its bytes. */
void close_frame(uint8_t *frame, size_t size);

#endif
