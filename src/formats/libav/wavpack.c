/* WavPack. libavcodec checks the CRC of each block's samples, and nothing else. */
#include "formats/libav/file.h"

#include <math.h>

enum {
    HEADER_SIZE = 32,
    MAX_BLOCK_SIZE = 4 << 20,

    FLAG_HYBRID = 0x8,
    FLAG_INITIAL = 0x800, /* the first of the blocks that together hold all channels */
    FLAG_CHECKSUM = 1 << 28,
    CONFIGURED_MD5 = 0x8, /* in the third byte of the configuration */

    ID_HEADER = 0x21,
    ID_TRAILER = 0x22,
    ID_OTHER_HEADER = 0x23,
    ID_OTHER_TRAILER = 0x24,
    ID_CONFIGURATION = 0x25,
    ID_MD5 = 0x26, /* audio from other files than WAV has another id for its MD5 */
    ID_CHECKSUM = 0x2F,
    ID_ODD_SIZE = 0x40,
    ID_LARGE = 0x80
};

cuflac_status cf_wavpack_read(struct libav_file *file, struct libav_packet *packet)
{
    /* The demuxer would trip over a stale tag behind the audio, which is for `check` to judge. */
    *packet = (struct libav_packet){view_of_string(""), NAN};
    if (file->wavpack_samples > 0 && file->wavpack_samples == file->input->info.samples)
        return CUFLAC_OK;
    do {
        TRY(file->module->read(file->demuxer, packet));
        if (packet->bytes.size == 0)
            return CUFLAC_OK;
    } while (packet->bytes.size < HEADER_SIZE || load_le32(packet->bytes.data + 20) == 0);
    file->wavpack_samples += load_le32(packet->bytes.data + 20);

    uint32_t flags = load_le32(packet->bytes.data + 24);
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
    bool is_good = !(load_le32(block.data + 24) & FLAG_CHECKSUM);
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
            is_good = has_checksum((struct view){block.data, at}, part);
        } else if (id == ID_MD5 && part.size == sizeof file->md5) {
            memcpy(file->md5, part.data, part.size);
            file->has_md5 = file->hashes;
        } else if (id == ID_CONFIGURATION && part.size >= 3 && file->wavpack_samples == 0) {
            file->hashes = part.data[2] & CONFIGURED_MD5;
        }
        cf_libav_note_wrapper(file, id == ID_HEADER || id == ID_OTHER_HEADER ? part.size : 0,
                              id == ID_TRAILER || id == ID_OTHER_TRAILER ? part.size : 0);
        at = body + size;
    }
    return is_good ? CUFLAC_OK : DAMAGED(file, "a block has a wrong checksum");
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

/* The MD5 comes last, but the first block says whether there will be one. */
static cuflac_status read_header(struct libav_file *file)
{
    uint8_t header[HEADER_SIZE];
    TRY(cf_libav_copy(file, file->start, header, sizeof header));
    uint64_t size = 8 + (uint64_t)load_le32(header + 4);
    struct view block = cf_source_peek(file->source, file->start, min_u64(size, MAX_BLOCK_SIZE));
    file->hashes = true; /* unless the block has a configuration that says otherwise */
    return block.size == size && size >= HEADER_SIZE ? check_block(file, block) : TRUNCATED(file);
}

const struct family cf_wavpack_family = {"wvpk",
                                         "WavPack",
                                         "wv",
                                         ".wv",
                                         .counts_samples = true,
                                         .has_speakers = true,
                                         .read_header = read_header,
                                         .check = check};
