/*
 * Encodes one file in one call, with a tag and a progress display.
 *
 *     cc encode_file.c $(pkg-config --cflags --libs cuflac) -o encode_file
 *     ./encode_file in.wav out.flac
 */
#include <cuflac.h>
#include <stdio.h>

static int32_t show_progress(void *user, uint64_t samples, uint64_t total, uint64_t bytes)
{
    (void)bytes;
    if (total > 0)
        fprintf(user, "%3.0f%%%s", 100.0 * (double)samples / (double)total,
                samples < total ? "\r" : "\n");
    return 0; /* anything else cancels */
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s INPUT OUTPUT.flac\n", argv[0]);
        return 1;
    }

    /* CUFLAC_OK is 0, so the chain stops at the first failure. */
    cuflac_encoder *encoder;
    int failed = cuflac_encoder_new(NULL, &encoder) ||
                 cuflac_encoder_set(encoder, CUFLAC_LEVEL, 8) ||
                 cuflac_encoder_add_tag(encoder, "COMMENT", "made by encode_file") ||
                 cuflac_encoder_set_progress_callback(encoder, show_progress, stderr) ||
                 cuflac_encode_file(encoder, argv[1], argv[2]);
    if (failed)
        fprintf(stderr, "%s: %s\n", argv[1], cuflac_encoder_message(encoder));
    cuflac_encoder_free(encoder);
    return failed;
}
