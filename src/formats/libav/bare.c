/* Monkey's Audio, TAK, TTA and Shorten: codecs whose files have only a header before the audio. */
#include "formats/libav/file.h"

#include "base/bytes.h"
#include "formats/chunked/chunked.h"

static cuflac_status check_end(struct libav_file *file)
{
    return cf_libav_check_end(file, file->read_to);
}

const struct family cf_tta_family = {"TTA1", "TTA", "tta", .counts_samples = true,
                                     .check = check_end};

/* ---- Monkey's Audio ---- */

/* From version 3.98, a descriptor has the sizes of the file's parts, and their MD5. */
static cuflac_status check_ape(struct libav_file *file)
{
    uint8_t descriptor[52], digest[16];
    TRY(cf_libav_copy(file, file->start, descriptor, sizeof descriptor));
    if (load_le16(descriptor + 4) < 3980) {
        cf_libav_note_wrapper(file, load_le32(descriptor + 16), load_le32(descriptor + 20));
        return CUFLAC_OK;
    }
    uint32_t original_header = load_le32(descriptor + 20), trailer = load_le32(descriptor + 32);
    uint64_t header = file->start + load_le32(descriptor + 8);
    uint64_t body = header + load_le32(descriptor + 12) + load_le32(descriptor + 16);
    uint64_t end =
        body + original_header + min_u64(load_le64(descriptor + 24), HUGE_SIZE) + trailer;
    cf_libav_note_wrapper(file, original_header, trailer);
    TRY(cf_libav_check_end(file, end));

    struct md5 md5;
    struct view stated = {descriptor + 36, sizeof digest};
    cf_md5_start(&md5);
    TRY(cf_libav_sum(file, body, end, &md5, NULL));
    TRY(cf_libav_sum(file, header, body, &md5, NULL));
    cf_md5_finish(&md5, digest);
    return view_is_null(stated) || memcmp(digest, stated.data, stated.size) == 0
               ? CUFLAC_OK
               : DAMAGED(file, "it does not have the MD5 that it states");
}

const struct family cf_ape_family = {"MAC ", "Monkey's Audio", "ape", .counts_samples = true,
                                     .check = check_ape};

/* ---- TAK ---- */

/* Blocks of a type and a 24-bit size, up to one of type 0. */
static cuflac_status read_tak(struct libav_file *file)
{
    enum {
        WRAPPER_BLOCK = 3,
        MD5_SUM_BLOCK = 6
    };
    uint8_t head[10];
    for (uint64_t at = file->start + 4;; at += 4 + load_le24(head + 1)) {
        TRY(cf_libav_copy(file, at, head, sizeof head));
        uint8_t type = head[0] & 0x7F;
        if (type == 0)
            return CUFLAC_OK;
        if (type == WRAPPER_BLOCK)
            cf_libav_note_wrapper(file, load_le24(head + 4), load_le24(head + 7));
        if (type == MD5_SUM_BLOCK) {
            TRY(cf_libav_copy(file, at + 4, file->md5, sizeof file->md5));
            file->hashes = file->has_md5 = !view_is_null((struct view){file->md5, 16});
        }
    }
}

const struct family cf_tak_family = {
    "tBaK", "TAK", "tak", .counts_samples = true, .has_speakers = true, read_tak, check_end};

/* ---- Shorten ---- */

struct bits {
    struct view bytes;
    size_t used;
};

/* Gives ones beyond the end, so that every code ends. */
static uint32_t take_bit(struct bits *bits)
{
    size_t at = bits->used++;
    return at / 8 >= bits->bytes.size || (bits->bytes.data[at / 8] >> (7 - at % 8) & 1);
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

static uint32_t take_number(struct bits *bits)
{
    return take_rice(bits, take_rice(bits, 2));
}

/* Shorten has no checksum, and its only length is in the original file's header, which it codes. */
static cuflac_status read_shorten(struct libav_file *file)
{
    enum {
        MAX_HEADER = 16 << 10,
        VERBATIM = 9
    };
    struct bits bits = {.used = 5 * 8};
    TRY(cf_source_view(file->source, file->start, 2 * MAX_HEADER, &bits.bytes));
    /* The type, channels, block size, order, count of means, and bytes to skip. */
    uint32_t skipped = 0;
    for (int i = 0; i < 6; i++)
        skipped = take_number(&bits);
    uint8_t header[MAX_HEADER];
    size_t size = skipped == 0 && take_rice(&bits, 2) == VERBATIM ? take_rice(&bits, 5) : 0;
    size = (size_t)min_u64(size, sizeof header);
    for (size_t i = 0; i < size; i++)
        header[i] = (uint8_t)take_rice(&bits, 8);

    /* libavcodec guesses at the byte order of AIFF-C. */
    struct chunked_file original;
    if (cf_chunked_parse((struct view){header, size}, &original, &file->input->error) !=
            CUFLAC_OK ||
        (original.container != CONTAINER_WAV && original.container != CONTAINER_AIFF))
        return REFUSE(file->input, "the file is damaged, or was not made from WAV or AIFF and "
                                   "must be decoded by its own tool");
    if (original.audio_size < AIFF_PLACEHOLDER)
        file->input->info.samples = original.audio_size / file_stride(&original);
    uint64_t end = original.audio_start + original.audio_size;
    cf_libav_note_wrapper(file, size, original.stated_end > end ? original.stated_end - end : 0);
    return CUFLAC_OK;
}

const struct family cf_shorten_family = {"ajkg", "Shorten", "shn", .read_header = read_shorten};
