/* A stream that is given PCM, and delivers frames. */
#ifndef CUFLAC_PIPELINE_ENCODING_H
#define CUFLAC_PIPELINE_ENCODING_H

#include "pipeline/stream.h"

/* A live stream allocates nothing after this. Forgets any earlier cancellation. */
cuflac_status cf_encoding_start(struct stream *stream, const struct encoding_options *options,
                                struct error *error);

/* Gives room for at least one sample in the form of base/pcm.h. May wait, and may deliver. */
cuflac_status cf_encoding_buffer(struct stream *stream, uint8_t **pcm, size_t *samples,
                                 struct error *error);

/* Takes the samples that were put in the buffer. May deliver. */
cuflac_status cf_encoding_commit(struct stream *stream, size_t samples, struct error *error);

/* Delivers every whole block, and with variable blocks also a rest of 16 samples or more. */
cuflac_status cf_encoding_flush(struct stream *stream, struct error *error);

/*
 * Sends every whole block on its way, unless block sizes are searched and so depend on where spans
 * end. Delivers what is ready, and waits only for memory, or for work that no other thread would
 * do.
 */
cuflac_status cf_encoding_hurry(struct stream *stream, struct error *error);

/*
 * If one span is all that is left to deliver, waits for its frames and returns their size. Returns
 * 0 otherwise, or if they have failed. Delivers nothing.
 */
size_t cf_encoding_await_last(struct stream *stream);

/* Delivers all that is left. The MD5 is zero if none was asked for. */
cuflac_status cf_encoding_finish(struct stream *stream, uint8_t md5[16], struct error *error);

/* The most samples that a started stream holds when a commit returns, with the devices in use. */
uint64_t cf_encoding_latency(const struct stream *stream);

#endif
