/*
 * Calls into the real libFLAC and into libcuflac. Neither is linked, because a preloaded library
 * enters every child process, and what it links would displace the copies that those bring along.
 */
#ifndef CUFLAC_LIBFLAC_LIBRARIES_H
#define CUFLAC_LIBFLAC_LIBRARIES_H

/* libFLAC's header declares what this library exports, except for these undocumented functions. */
#pragma GCC visibility push(default)
#include <FLAC/stream_encoder.h>
FLAC__bool FLAC__stream_encoder_set_do_md5(FLAC__StreamEncoder *encoder, FLAC__bool value);
FLAC__bool FLAC__stream_encoder_get_do_md5(const FLAC__StreamEncoder *encoder);
FLAC__bool FLAC__stream_encoder_disable_constant_subframes(FLAC__StreamEncoder *, FLAC__bool);
FLAC__bool FLAC__stream_encoder_disable_fixed_subframes(FLAC__StreamEncoder *, FLAC__bool);
FLAC__bool FLAC__stream_encoder_disable_verbatim_subframes(FLAC__StreamEncoder *, FLAC__bool);
FLAC__bool FLAC__stream_encoder_disable_instruction_set(FLAC__StreamEncoder *, FLAC__bool);
#ifndef FLAC__STREAM_ENCODER_SET_NUM_THREADS_OK /* before 1.5 */
#define FLAC__STREAM_ENCODER_SET_NUM_THREADS_NOT_COMPILED_WITH_MULTITHREADING_ENABLED 1
uint32_t FLAC__stream_encoder_set_num_threads(FLAC__StreamEncoder *encoder, uint32_t value);
uint32_t FLAC__stream_encoder_get_num_threads(const FLAC__StreamEncoder *encoder);
#endif
#pragma GCC visibility pop

#include <cuflac.h>
#include <stdbool.h>

/* The first libFLAC that the program loaded. It makes and serves all of the process's encoders. */
void *libflac(void);

/* Returns null, after printing a message once, if libcuflac cannot be loaded. */
void *libcuflac(void);

void *look_up(void *(*library)(void), const char *name, void *_Atomic *cache);

/* The address of a library's symbol, or null if it has none. Each use looks it up only once. */
#define SYMBOL(library, name)                                                                      \
    ({                                                                                             \
        static void *_Atomic cache;                                                                \
        (__typeof__(name) *)look_up(library, #name, &cache);                                       \
    })

#define REAL(name) SYMBOL(libflac, FLAC__stream_encoder_##name)
#define CUFLAC(name) SYMBOL(libcuflac, cuflac_##name)

#endif
