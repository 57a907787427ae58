/* The families that need little code: TTA, Monkey's Audio, TAK, and ALAC in CAF. */
#include "formats/libav/file.h"

#include "formats/chunked/chunked.h"

static cuflac_status check_end(struct libav_file *file)
{
    return cf_libav_check_end(file, file->stream.read_to);
}

const struct family cf_tta_family = {
    "TTA1", "TTA", "tta", ".tta", .counts_samples = true, .check = check_end};

/* ---- Monkey's Audio ---- */

/* From version 3.98, a descriptor has the sizes of the file's parts, and their MD5. */
static cuflac_status check_ape(struct libav_file *file)
{
    uint8_t descriptor[52], digest[16];
    TRY(cf_libav_copy(file, file->start, descriptor, sizeof descriptor));
    if (load_le16(descriptor + 4) < 3980) {
        cf_libav_note_wrapper(file, load_le32(descriptor + 16), load_le32(descriptor + 20));
        return cf_libav_check_one_file(file, file->start + 1, 8); /* up to the level */
    }
    uint32_t original_header = load_le32(descriptor + 20), trailer = load_le32(descriptor + 32);
    uint64_t header = file->start + load_le32(descriptor + 8);
    uint64_t body = header + load_le32(descriptor + 12) + load_le32(descriptor + 16);
    uint64_t end =
        body + original_header + min_u64(load_le64(descriptor + 24), file->end) + trailer;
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

const struct family cf_ape_family = {"MAC ", "Monkey's Audio",       "ape",
                                     ".ape", .counts_samples = true, .check = check_ape};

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

const struct family cf_tak_family = {"tBaK",
                                     "TAK",
                                     "tak",
                                     ".tak",
                                     .counts_samples = true,
                                     .has_speakers = true,
                                     .read_header = read_tak,
                                     .check = check_end};

/* ---- ALAC in CAF ---- */

/* The walk over chunks reads the tags and checks the sizes, as it does for PCM. */
static cuflac_status read_caf(struct libav_file *file)
{
    struct chunked_file caf;
    TRY(cf_chunked_walk(file->input, &caf));
    if (caf.packet_count == 0 || caf.valid == 0)
        return NO_AUDIO(file);
    file->parts[0] = (struct part){caf.priming, caf.priming + caf.valid};

    /* ffmpeg 5 counts the last packet as a full one, so only the packet tells the length then. */
    bool ends_with_packet = file->parts[0].end == caf.packet_count * caf.packet_samples;
    file->input->info.samples = ends_with_packet ? 0 : caf.valid;
    file->input->info.expected_samples = caf.valid;
    return CUFLAC_OK;
}

const struct family cf_caf_family = {"caff????desc????????????????alac",
                                     "ALAC in CAF",
                                     "caf",
                                     ".caf",
                                     .has_speakers = true,
                                     .reads_last_tags = true,
                                     .read_header = read_caf};
