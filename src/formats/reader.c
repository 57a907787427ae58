/* The checks on an audio format that all containers share, and their messages. */
#include "formats/reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

cuflac_status cf_refuse_float(struct input *input)
{
    return REFUSE(input, "the samples are floating point, which FLAC cannot hold; convert them to "
                         "integers first, or keep them in WavPack");
}

cuflac_status cf_refuse_coding(struct input *input, const char *name)
{
    return REFUSE(input,
                  "the audio is coded as %s, not as lossless PCM; keep the file as it is, or "
                  "decode it to PCM first",
                  name);
}

cuflac_status cf_refuse_named_coding(struct input *input, const uint8_t code[4])
{
    static const struct tag_name names[] = {
        {"ulaw", "mu-law"}, {"alaw", "A-law"}, {"ima4", "IMA ADPCM"}, {"aac ", "AAC"}, {0}};
    char text[5] = "";
    for (size_t i = 0; i < 4; i++)
        text[i] = (char)(code[i] >= ' ' && code[i] <= '~' ? code[i] : '?');
    if (strcasecmp(text, "fl32") == 0 || strcasecmp(text, "fl64") == 0)
        return cf_refuse_float(input);
    const char *name = cf_tags_usual_name(names, text);
    return cf_refuse_coding(input, name ? name : text);
}

static cuflac_status refuse_rate(struct input *input, double rate)
{
    return REFUSE(input,
                  "the sample rate is %.10g Hz, and FLAC holds 1 to %d; correct the header, or "
                  "encode the samples as raw PCM with another --sample-rate",
                  rate, MAX_RATE);
}

cuflac_status cf_format_set_rate(struct input *input, double rate)
{
    if (!(rate >= 0.5 && rate < MAX_RATE + 0.5))
        return refuse_rate(input, rate);
    uint32_t whole = (uint32_t)(rate + 0.5);
    if (whole != rate && whole != input->header.format.rate)
        cf_warn(&input->options.warner,
                "FLAC holds only whole sample rates, so %.10g Hz is stored as %" PRIu32 " Hz", rate,
                whole);
    input->header.format.rate = whole;
    return CUFLAC_OK;
}

cuflac_status cf_format_check(struct input *input)
{
    const struct pcm_format *format = &input->header.format;
    uint32_t width = input->header.storage.width;
    if (format->channels == 0)
        return REFUSE(input, "the format has no channels");
    if (format->channels > MAX_CHANNELS)
        return REFUSE(input,
                      "there are %" PRIu32 " channels, and FLAC holds no more than 8 channels; "
                      "split them over several files",
                      format->channels);
    if (format->rate == 0 || format->rate > MAX_RATE)
        return refuse_rate(input, format->rate);
    if (format->depth < MIN_DEPTH || format->depth > MAX_DEPTH)
        return REFUSE(input, "the samples have %" PRIu32 " bits, and FLAC holds 4 to 32",
                      format->depth);
    if (width < pcm_width(format) || width > 4)
        return REFUSE(input, "the header is damaged: it puts %" PRIu32 " bits in %" PRIu32 " bytes",
                      format->depth, width);
    input->header.has_format = true;
    return CUFLAC_OK;
}

cuflac_status cf_format_read_layout(struct input *input, const struct chunk *chunk,
                                    struct view body)
{
    struct header *header = &input->header;
    bool is_late = input->info.format.channels != 0;
    if (header->speakers.count != 0) {
        /* The first stands, since a pipe has already been read by it. */
        cf_tags_note_lost(&input->tags, chunk->id);
    } else if (!cf_speakers_parse(body, &header->speakers)) {
        cf_warn(&input->options.warner,
                "the channel layout is not a known one, so the channels keep their order");
        cf_tags_note_lost(&input->tags, chunk->id);
    } else if (is_late && header->speakers.count == header->format.channels) {
        struct storage needed = header->storage;
        uint32_t mask = cf_speakers_arrange(&header->speakers, &needed);
        if (needed.reordered)
            return REFUSE(input, "the channel layout comes after the audio, too late for a pipe; "
                                 "give the file's name instead");
        if (mask != cf_speakers_default_mask(header->format.channels))
            cf_tags_note_broken(&input->tags, "the channel layout");
    }
    return CUFLAC_OK;
}

cuflac_status cf_format_publish(struct input *input)
{
    struct header *header = &input->header;
    uint32_t channels = header->format.channels;
    if (header->speakers.count == channels) {
        header->mask = cf_speakers_arrange(&header->speakers, &header->storage);
        header->has_mask = true;
    } else if (header->speakers.count != 0) {
        cf_tags_note_broken(&input->tags, "the channel layout");
    }
    /* flac would restore the chunks around channels in an order that they do not describe. */
    if (input->keeps_foreign && header->storage.reordered) {
        cf_warn(&input->options.warner, "to match the foreign metadata, the channels keep the "
                                        "file's order, and players will not know their speakers");
        header->storage.reordered = false;
        header->mask = 0;
    }
    input->info.format = header->format;

    /* Writers of mono and stereo leave the mask 0 without meaning anything by it. */
    if (!header->has_mask || header->mask == cf_speakers_default_mask(channels) ||
        (header->mask == 0 && channels <= 2))
        return CUFLAC_OK;
    char mask[16];
    snprintf(mask, sizeof mask, "0x%04" PRIX32, header->mask);
    return cf_blocks_add_tag(&input->info.blocks, CHANNEL_MASK_TAG, mask, &input->error);
}

cuflac_status cf_format_unpack(struct input *input, uint8_t *data, size_t samples)
{
    const struct header *header = &input->header;
    if (cf_storage_unpack(&header->storage, &header->format, data, samples))
        return CUFLAC_OK;
    if (header->storage.right_justified)
        return REFUSE(input, "a sample does not fit in %" PRIu32 " bits; try --bps=%" PRIu32,
                      header->format.depth, 8 * header->storage.width);
    return REFUSE(input,
                  "there is data below the %" PRIu32 " valid bits that the header states, which "
                  "would be lost; rewrite the file as %" PRIu32 "-bit PCM first",
                  header->format.depth, 8 * header->storage.width);
}
