/* WavPack. libavcodec checks the CRC of each block's samples, and nothing else. */
#include "formats/libav/file.h"

#include "base/bytes.h"

enum {
    HEADER_SIZE = 32,
    MAX_BLOCK_SIZE = 4 << 20,

    FLAG_HYBRID = 0x8,
    FLAG_INITIAL = 0x800, /* the first of the blocks that together hold all channels */
    FLAG_CHECKSUM = 1 << 28,

    ID_HEADER = 0x21,
    ID_TRAILER = 0x22,
    ID_OTHER_HEADER = 0x23,
    ID_OTHER_TRAILER = 0x24,
    ID_MD5 = 0x26, /* audio from other files than WAV has another id for its MD5 */
    ID_CHECKSUM = 0x2F,
    ID_ODD_SIZE = 0x40,
    ID_LARGE = 0x80
};

cuflac_status cf_wavpack_inspect(struct libav_file *file, struct view packet, uint32_t *samples)
{
    *samples = packet.size >= HEADER_SIZE ? load_le32(packet.data + 20) : 0;
    if (*samples == 0)
        return CUFLAC_OK;
    uint32_t flags = load_le32(packet.data + 24);
    if (flags >> 31)
        return cf_refuse_dsd(file->input);
    if (flags & FLAG_HYBRID)
        return REFUSE_BECAUSE(
            file->input, CUFLAC_CAUSE_LOSSY,
            "hybrid WavPack is lossy without its correction file, which cannot be read; "
            "decode the two with wvunpack first");
    file->depth = 8 * ((flags & 3) + 1) - (flags >> 13 & 31);
    return CUFLAC_OK;
}

static bool has_checksum(struct view summed, struct view stated)
{
    uint32_t sum = UINT32_MAX;
    for (size_t at = 0; at < summed.size; at += 2)
        sum = 3 * sum + load_le16(summed.data + at);
    return stated.size == 4
               ? sum == load_le32(stated.data)
               : stated.size == 2 && (uint16_t)(sum ^ sum >> 16) == load_le16(stated.data);
}

/* Behind its header, a block is a list of parts. Each has an id, and a size in 16-bit words. */
static cuflac_status check_block(struct libav_file *file, struct view block)
{
    bool is_sound = !(load_le32(block.data + 24) & FLAG_CHECKSUM);
    for (size_t at = HEADER_SIZE; at + 2 <= block.size;) {
        uint8_t id = block.data[at];
        size_t body = at + (id & ID_LARGE ? 4 : 2);
        if (body > block.size)
            break;
        size_t size =
            2 * (size_t)(id & ID_LARGE ? load_le24(block.data + at + 1) : block.data[at + 1]);
        if (size > block.size - body)
            return DAMAGED(file, "a block's sizes do not add up");
        struct view part = {block.data + body, size - (size > 0 && (id & ID_ODD_SIZE))};
        id &= ID_ODD_SIZE - 1;
        if (id == ID_CHECKSUM) {
            is_sound = has_checksum((struct view){block.data, at}, part);
        } else if (id == ID_MD5 && part.size == sizeof file->md5) {
            memcpy(file->md5, part.data, part.size);
            file->has_md5 = true;
        }
        cf_libav_note_wrapper(file, id == ID_HEADER || id == ID_OTHER_HEADER ? part.size : 0,
                              id == ID_TRAILER || id == ID_OTHER_TRAILER ? part.size : 0);
        at = body + size;
    }
    return is_sound ? CUFLAC_OK : DAMAGED(file, "a block has a wrong checksum");
}

static cuflac_status check(struct libav_file *file)
{
    uint64_t at = file->start, samples = 0;
    for (struct view block; at < file->end; at += block.size) {
        TRY(cf_source_view(file->source, at, HEADER_SIZE, &block));
        if (block.size < HEADER_SIZE || !view_matches(block, "wvpk"))
            break;
        uint64_t size = 8 + (uint64_t)load_le32(block.data + 4);
        if (size < HEADER_SIZE || size > min_u64(MAX_BLOCK_SIZE, file->end - at))
            return TRUNCATED(file);
        TRY(cf_source_view(file->source, at, (size_t)size, &block));
        TRY(check_block(file, block));
        samples += load_le32(block.data + 24) & FLAG_INITIAL ? load_le32(block.data + 20) : 0;
    }
    if (file->input->info.samples > 0 && samples > file->input->info.samples)
        return DAMAGED(file, "it has more audio than its header says");
    return samples == file->samples_read ? cf_libav_check_end(file, at)
                                         : DAMAGED(file, "a block of its audio cannot be decoded");
}

/* The MD5 comes last, so the audio is hashed in case there is one. */
static cuflac_status read_header(struct libav_file *file)
{
    file->hashes = true;
    return CUFLAC_OK;
}

const struct family cf_wavpack_family = {
    "wvpk", "WavPack", "wv", .counts_samples = true, .has_speakers = true, read_header, check};
