/* Decodes a few frames at a time: as many as have a subframe for each lane of a vector. */
#include "codec/decode/decoder.h"

#include "codec/decode/parse.h"
#include "codec/dsp/samples.h"

#include <stdlib.h>

struct decoder {
    const struct dsp *dsp;
    uint32_t max_block;
    struct subframe subframes[MAX_LANES];
    uint8_t *pcm; /* of one frame, to be compared */
    void *area;
};

static uint32_t group_size(const struct dsp *dsp)
{
    return max_u32(dsp->lanes, MAX_CHANNELS);
}

static void lay_out(struct decoder *decoder, struct area *area)
{
    for (uint32_t i = 0; i < group_size(decoder->dsp); i++) {
        decoder->subframes[i].values = cf_take_array(area, decoder->max_block, sizeof(int32_t));
        decoder->subframes[i].tops = cf_take_array(area, decoder->max_block, sizeof(int32_t));
    }
    decoder->pcm = cf_take_array(area, decoder->max_block, MAX_CHANNELS * sizeof(int32_t));
}

struct decoder *cf_decoder_new(const struct dsp *dsp, const struct stream_layout *layout)
{
    struct decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder)
        return NULL;
    decoder->dsp = dsp;
    decoder->max_block = layout->max_block;

    struct area area = {0};
    lay_out(decoder, &area);
    decoder->area = cf_area_allocate(&area);
    if (!decoder->area) {
        free(decoder);
        return NULL;
    }
    lay_out(decoder, &area);
    return decoder;
}

void cf_decoder_free(struct decoder *decoder)
{
    if (decoder)
        free(decoder->area);
    free(decoder);
}

bool cf_decoder_suits(const struct decoder *decoder, const struct stream_layout *layout)
{
    return layout->max_block <= decoder->max_block;
}

TEAM uint32_t read_rice_run(const struct dsp *dsp, struct bit_reader *reader, uint32_t parameter,
                            int32_t *values, uint32_t first, uint32_t end)
{
    dsp->read_residual(reader, parameter, values + first, end - first);
    return end;
}

/* Writes the PCM to `to`, or else compares it with `expected`. */
static bool decode(struct decoder *decoder, const struct stream_layout *layout,
                   const struct frame_run *run, uint8_t *to, const uint8_t *expected)
{
    const struct dsp *dsp = decoder->dsp;
    const struct pcm_format *format = &layout->format;
    const uint8_t *data = run->data;
    uint64_t first_sample = run->first_sample;
    size_t written = 0;
    for (uint32_t first = 0, count; first < run->count; first += count) {
        const struct frame_size *frames = run->frames + first;
        uint32_t stereo[MAX_LANES];
        count = min_u32(run->count - first, group_size(dsp) / format->channels);
        for (uint32_t i = 0; i < count; i++) {
            if (!parse_frame(dsp, layout, data, frames[i], first_sample,
                             decoder->subframes + i * format->channels, &stereo[i]))
                return false;
            data += frames[i].bytes;
            first_sample += frames[i].samples;
        }

        dsp->restore(decoder->subframes, count * format->channels);

        for (uint32_t i = 0; i < count; i++) {
            size_t size = frames[i].samples * pcm_stride(format);
            if (!dsp->write_pcm(format, decoder->subframes + i * format->channels, stereo[i],
                                to ? to + written : decoder->pcm) ||
                (!to && memcmp(decoder->pcm, expected + written, size) != 0))
                return false;
            written += size;
        }
    }
    return true;
}

bool cf_decode_frames(struct decoder *decoder, const struct stream_layout *layout,
                      const struct frame_run *run, uint8_t *pcm)
{
    return decode(decoder, layout, run, pcm, NULL);
}

bool cf_frames_decode_to(struct decoder *decoder, const struct stream_layout *layout,
                         const struct frame_run *run, const uint8_t *pcm)
{
    return decode(decoder, layout, run, NULL, pcm);
}
