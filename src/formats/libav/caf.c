/* ALAC in CAF. The walk over chunks reads the tags and checks the sizes, as it does for PCM. */
#include "formats/libav/file.h"

#include "formats/chunked/chunked.h"

static cuflac_status read_header(struct libav_file *file)
{
    struct chunked_file caf;
    TRY(cf_chunked_walk(file->input, &caf));
    const struct packet_table *table = &caf.packets;
    if (table->count == 0 || table->valid == 0)
        return REFUSE(file->input,
                      "there is no audio in the file: it is empty, truncated or damaged");

    /* ffmpeg 5 counts the last packet as a full one, so only the packet tells the length then. */
    bool ends_with_packet = table->priming + table->valid == table->count * table->packet_samples;
    file->priming = table->priming;
    file->valid = table->valid;
    file->input->info.samples = ends_with_packet ? 0 : table->valid;
    return CUFLAC_OK;
}

const struct family cf_caf_family = {"caff????desc????????????????alac",
                                     "ALAC in CAF",
                                     "caf",
                                     .has_speakers = true,
                                     .reads_last_tags = true,
                                     .read_header = read_header};
