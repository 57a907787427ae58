/*
 * Shorten: one string of Rice codes, with no checksum. libavcodec does not read the length in the
 * original file's header, and does not notice a cut in the last block.
 */
#include "formats/libav/file.h"

#include "formats/chunked/chunked.h"

enum {
    MAGIC_SIZE = 5,
    MAX_HEADER = 16 << 10,
    READ_STEP = 64 << 10,

    /* The commands. Those below are blocks with a fixed predictor. */
    QUIT = 4,
    BLOCK_SIZE = 5,
    SHIFT = 6,
    PREDICTED = 7,
    SILENCE = 8,
    VERBATIM = 9
};

struct bits {
    struct libav_file *file;
    uint64_t offset; /* behind the window */
    struct view window;
    size_t used; /* bits of it */
    bool is_cut; /* the file has ended */
};

/* Behind the end it returns ones, so that every Rice code ends. */
static inline uint32_t take_bit(struct bits *bits)
{
    if (bits->used == 8 * bits->window.size) {
        uint64_t left = bits->file->end - min_u64(bits->offset, bits->file->end);
        bits->window = cf_source_peek(bits->file->source, bits->offset, min_u64(left, READ_STEP));
        bits->offset += bits->window.size;
        bits->used = 0;
        bits->is_cut = bits->window.size == 0;
        if (bits->is_cut)
            return 1;
    }
    size_t at = bits->used++;
    return bits->window.data[at / 8] >> (7 - at % 8) & 1;
}

static uint32_t take_rice(struct bits *bits, uint32_t low_bits)
{
    uint32_t value = 0;
    while (!take_bit(bits))
        value++;
    for (uint32_t i = 0; i < low_bits && i < 32; i++)
        value = value << 1 | take_bit(bits);
    return value;
}

static void skip_codes(struct bits *bits, uint32_t count, uint32_t low_bits)
{
    while (count-- > 0 && !bits->is_cut)
        take_rice(bits, low_bits);
}

static uint32_t take_number(struct bits *bits)
{
    return take_rice(bits, take_rice(bits, 2));
}

/* Reads the type, channels, block size, order, means and spare bytes. Returns the block size. */
static uint32_t take_parameters(struct libav_file *file, struct bits *bits)
{
    uint32_t fields[6];
    *bits = (struct bits){.file = file, .offset = file->start + MAGIC_SIZE};
    for (size_t i = 0; i < 6; i++)
        fields[i] = take_number(bits);
    return fields[2];
}

static cuflac_status read_header(struct libav_file *file)
{
    struct bits bits;
    uint8_t header[MAX_HEADER];
    take_parameters(file, &bits);
    size_t size = take_rice(&bits, 2) == VERBATIM ? take_rice(&bits, 5) : 0;
    size = (size_t)min_u64(size, sizeof header);
    for (size_t i = 0; i < size; i++)
        header[i] = (uint8_t)take_rice(&bits, 8);
    if (bits.is_cut)
        return TRUNCATED(file);

    /* libavcodec guesses at the byte order of AIFF-C. */
    struct chunked_file original;
    if (cf_chunked_parse((struct view){header, size}, &original, &file->input->error) !=
            CUFLAC_OK ||
        (original.container != CONTAINER_WAV && original.container != CONTAINER_AIFF))
        return UNSUPPORTED(file->input, "the file is damaged, or was not made from WAV or AIFF and "
                                        "must be decoded by its own tool");
    if (original.audio_size < AIFF_PLACEHOLDER)
        file->input->info.samples = original.audio_size / file_stride(&original);
    uint64_t end = original.audio_start + original.audio_size;
    cf_libav_note_wrapper(file, size, original.stated_end > end ? original.stated_end - end : 0);
    return CUFLAC_OK;
}

/* Follows the codes to the command that ends them, behind which only a seek table may come. */
static cuflac_status check(struct libav_file *file)
{
    struct bits bits;
    uint32_t block_size = take_parameters(file, &bits);
    for (uint32_t command; !bits.is_cut && (command = take_rice(&bits, 2)) != QUIT;) {
        if (command == BLOCK_SIZE) {
            block_size = take_number(&bits);
        } else if (command == SHIFT) {
            take_rice(&bits, 2);
        } else if (command == VERBATIM) {
            skip_codes(&bits, take_rice(&bits, 5), 8);
        } else if (command != SILENCE) {
            uint32_t low_bits = take_rice(&bits, 3) + 1;
            skip_codes(&bits, command == PREDICTED ? take_rice(&bits, 2) : 0, 6);
            skip_codes(&bits, block_size, low_bits);
        }
    }
    if (bits.is_cut)
        return TRUNCATED(file);
    uint64_t end = bits.offset - bits.window.size + (bits.used + 7) / 8;
    return view_find(cf_source_peek(file->source, end, 8), "SEEK", 4)
               ? cf_libav_check_one_file(file, end, MAGIC_SIZE)
               : cf_libav_check_end(file, end);
}

const struct family cf_shorten_family = {
    "ajkg", "Shorten", "shn", ".shn", .read_header = read_header, .check = check};
