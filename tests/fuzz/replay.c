/*
 * Stands in for libFuzzer in `make check`: runs a target on each file, and on the same seeded
 * mutations of it every time.
 *
 * usage: TARGET MUTATIONS FILE...
 */
#include "tests/fuzz/fuzz.h"

enum {
    MAX_CASE_SIZE = 1 << 16
};

static size_t random_below(uint64_t *state, size_t limit)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (size_t)(*state >> 33) % limit;
}

/* From an allocation of its exact size, so that a sanitizer sees any overrun. */
static void run_case(const uint8_t *seed, size_t size, size_t changes, uint64_t *state)
{
    static const uint8_t edges[] = {0, 1, 0x7F, 0x80, 0xFF};
    if (changes > 0 && random_below(state, 8) == 0)
        size = 1 + random_below(state, size);
    uint8_t *data = malloc(size);
    REQUIRE(data);
    memcpy(data, seed, size);
    for (; changes > 0; changes--) {
        size_t at = random_below(state, size), pick = random_below(state, 512);
        data[at] = pick < 256 ? (uint8_t)pick : edges[pick % sizeof edges];
    }
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

int main(int argc, char **argv)
{
    static uint8_t seed[MAX_CASE_SIZE];
    REQUIRE(argc > 2);
    unsigned long mutations = strtoul(argv[1], NULL, 10);
    for (int i = 2; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        REQUIRE(file);
        size_t size = fread(seed, 1, sizeof seed, file);
        REQUIRE(fclose(file) == 0 && size > 0);

        fprintf(stderr, "%s\n", argv[i]);
        uint64_t state = size;
        for (unsigned long round = 0; round <= mutations; round++)
            run_case(seed, size, round == 0 ? 0 : 1 + round % 4, &state);
    }
    return EXIT_SUCCESS;
}
