/* The checks on an audio format that all containers share, and their messages. */
#include "formats/reader.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PROBE_SIZE = 12,    /* few, since a pipe has to wait for them */
    CAF_PROBE_SIZE = 32 /* enough to name the coding */
};

struct view cf_peek_start(struct source *source)
{
    bool is_caf =
        view_matches(cf_source_peek(source, source->position, PROBE_SIZE), "caff????desc");
    return cf_source_peek(source, source->position, is_caf ? CAF_PROBE_SIZE : PROBE_SIZE);
}

cuflac_status cf_publish_tags(struct input *input)
{
    TRY(input->source.deferred);
    return cf_tags_publish(&input->tags, &input->error);
}

cuflac_status cf_refuse_dsd(struct input *input)
{
    return UNSUPPORTED(input, "the audio is DSD, which FLAC cannot hold; keep the file as it is");
}

cuflac_status cf_refuse_coding(struct input *input, const char *name)
{
    return REFUSE_BECAUSE(
        input, CUFLAC_CAUSE_LOSSY,
        "the audio is coded as %s, not as lossless PCM; keep the file as it is, or "
        "decode it to PCM first",
        name);
}

cuflac_status cf_refuse_named_coding(struct input *input, const uint8_t code[4])
{
    static const char *const names[][2] = {
        {"ulaw", "mu-law"}, {"alaw", "A-law"}, {"ima4", "IMA ADPCM"}, {"aac ", "AAC"}};
    char text[5] = "";
    for (size_t i = 0; i < 4; i++)
        text[i] = (char)(code[i] >= ' ' && code[i] <= '~' ? code[i] : '?');
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (cf_text_equal_ignoring_case(names[i][0], text))
            return cf_refuse_coding(input, names[i][1]);
    return cf_refuse_coding(input, text);
}

static cuflac_status refuse_rate(struct input *input, double rate)
{
    return REFUSE_BECAUSE(input, CUFLAC_CAUSE_SAMPLE_RATE,
                          "the sample rate is %.10g Hz, and FLAC holds 1 to %d", rate, MAX_RATE);
}

cuflac_status cf_round_rate(struct input *input, double rate, uint32_t *whole)
{
    if (!(rate >= 0.5 && rate < MAX_RATE + 0.5))
        return refuse_rate(input, rate);
    uint32_t rounded = (uint32_t)(rate + 0.5);
    if (rounded != rate && rounded != *whole)
        cf_warn(&input->options.warner,
                "FLAC holds only whole sample rates, so %.10g Hz is stored as %" PRIu32 " Hz", rate,
                rounded);
    *whole = rounded;
    return CUFLAC_OK;
}

static cuflac_status check_floats(struct input *input, struct pcm_format *format, uint32_t width)
{
    if (width != sizeof(float) && width != sizeof(double))
        return UNSUPPORTED(
            input, "the samples are floating point of %" PRIu32 " bytes, which cannot be read",
            width);
    if (!input->options.exact_float)
        return REFUSE_BECAUSE(input, CUFLAC_CAUSE_FLOAT,
                              "the samples are floating point, and FLAC holds only integers");
    format->depth = FLOAT_DEPTH;
    return CUFLAC_OK;
}

cuflac_status cf_check_format(struct input *input, struct pcm_format *format,
                              const struct storage *storage)
{
    uint32_t width = storage->width;
    if (format->channels == 0)
        return REFUSE(input, "the format has no channels");
    if (format->channels > MAX_CHANNELS)
        return UNSUPPORTED(input,
                           "there are %" PRIu32
                           " channels, and FLAC holds no more than 8 channels; "
                           "split them over several files",
                           format->channels);
    if (format->rate == 0 || format->rate > MAX_RATE)
        return refuse_rate(input, format->rate);
    if (storage->is_float)
        return check_floats(input, format, width);
    if (format->depth < MIN_DEPTH || format->depth > MAX_DEPTH)
        return UNSUPPORTED(input, "the samples have %" PRIu32 " bits, and FLAC holds 4 to 32",
                           format->depth);
    if (width < pcm_width(format) || width > 4)
        return REFUSE(input, "the header is damaged: it puts %" PRIu32 " bits in %" PRIu32 " bytes",
                      format->depth, width);
    return CUFLAC_OK;
}

cuflac_status cf_unpack(struct input *input, const struct storage *storage, uint8_t *data,
                        size_t samples)
{
    const struct pcm_format *format = &input->info.format;
    if (cf_storage_unpack(storage, format, data, samples))
        return CUFLAC_OK;
    if (storage->is_float)
        return UNSUPPORTED(
            input, "a floating-point sample is not a whole number within 24 bits, so FLAC "
                   "cannot hold it; convert the file to integers first, or keep it in WavPack");
    if (storage->right_justified)
        return REFUSE_BECAUSE(input, CUFLAC_CAUSE_SAMPLE_TOO_LARGE,
                              "a sample does not fit in %" PRIu32
                              " bits, though it does in %" PRIu32,
                              format->depth, 8 * storage->width);
    return UNSUPPORTED(input,
                       "there is data below the %" PRIu32
                       " valid bits that the header states, which "
                       "would be lost; rewrite the file as %" PRIu32 "-bit PCM first",
                       format->depth, 8 * storage->width);
}

void cf_warn_of_unknown_layout(struct input *input)
{
    cf_warn(&input->options.warner,
            "the channel layout is damaged or not a known one, so the channels keep their order");
    cf_tags_note_quietly(&input->tags, "the channel layout");
}

cuflac_status cf_set_channel_mask(struct input *input, uint32_t mask)
{
    struct input_info *info = &input->info;
    uint32_t usual = cf_speakers_default_mask(info->format.channels);
    /* Writers of mono and stereo leave the mask 0 without meaning anything by it. */
    info->channel_mask = mask == 0 && info->format.channels <= 2 ? usual : mask;
    if (info->channel_mask == usual)
        return CUFLAC_OK;
    char text[16];
    snprintf(text, sizeof text, "0x%04" PRIX32, mask);
    return cf_blocks_add_tag(&info->blocks, CHANNEL_MASK_TAG, text, &input->error);
}

cuflac_status cf_arrange_channels(struct input *input, const struct speakers *speakers,
                                  uint32_t mask, bool keeps_foreign, struct storage *storage)
{
    const struct input_options *options = &input->options;
    if (speakers->count != input->info.format.channels)
        return cf_set_channel_mask(input, mask);
    if (speakers->writer != WRITER_TRUTHFUL && !options->trusts_layout &&
        cf_speakers_are_disputed(speakers, &mask)) {
        if (speakers->writer == WRITER_FFMPEG || options->no_channel_map)
            return cf_set_channel_mask(input, mask);
        return REFUSE_BECAUSE(input, CUFLAC_CAUSE_CHANNEL_ORDER,
                              "the order of the channels cannot be known: FFmpeg stores WAV's "
                              "order under this layout, and other programs store the stated order");
    }
    mask = cf_speakers_arrange(speakers, storage);

    /* With foreign metadata the order must stay, or the restored chunks would misdescribe it. */
    if (storage->reordered && keeps_foreign && !options->no_channel_map)
        cf_warn(&options->warner, "to match the foreign metadata, the channels keep the "
                                  "file's order, and players will not know their speakers");
    if (storage->reordered && (keeps_foreign || options->no_channel_map)) {
        cf_tags_note_quietly(&input->tags, "the channel layout");
        storage->reordered = false;
        mask = 0;
    }
    return cf_set_channel_mask(input, mask);
}
