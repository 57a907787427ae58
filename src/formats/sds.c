/*
 * MIDI's sample dump: a header, then packets whose bytes hold seven bits each. libsndfile turns a
 * last packet that is not full into silence.
 */
#include "formats/reader.h"

enum {
    HEADER_SIZE = 21,
    PACKET_SIZE = 127,
    AUDIO_OFFSET = 5,
    AUDIO_SIZE = 120 /* a checksum follows */
};

struct dump {
    struct input *input;
    size_t width; /* bytes in a sample */
    uint64_t start, next_sample;
};

static const char *probe(struct view start)
{
    return view_matches(start, "\xF0\x7E?\1") ? "SDS" : NULL;
}

static uint32_t load_21_bits(const uint8_t *from)
{
    return (from[0] & 0x7Fu) | (from[1] & 0x7Fu) << 7 | (from[2] & 0x7Fu) << 14;
}

static cuflac_status open_dump(void *state, struct input *input)
{
    struct source *source = &input->source;
    TRY(cf_source_hold_rest(source));
    struct view header = cf_source_peek(source, source->position, HEADER_SIZE);
    if (header.size < HEADER_SIZE || header.data[6] < 8 || header.data[6] > 28 ||
        load_21_bits(header.data + 7) == 0 || !source->seekable)
        return cf_refuse_unknown(input);
    struct dump *dump = state;
    *dump = (struct dump){input, (header.data[6] + 6u) / 7, source->position + HEADER_SIZE, 0};
    input->info.format = (struct pcm_format){1, (header.data[6] + 7u) / 8 * 8,
                                             1000000000 / load_21_bits(header.data + 7)};
    if (load_21_bits(header.data + 16) != 0)
        cf_tags_note_lost(&input->tags, "the loop");

    uint64_t stated = load_21_bits(header.data + 10), in_packet = AUDIO_SIZE / dump->width;
    uint64_t size = source->size - dump->start, found = size / PACKET_SIZE * in_packet;
    bool is_whole = size == (stated + in_packet - 1) / in_packet * PACKET_SIZE;
    if (!is_whole && !input->options.ignore_chunk_sizes)
        return REFUSE_BECAUSE(input,
                              found < stated ? CUFLAC_CAUSE_WRONG_LENGTH : CUFLAC_CAUSE_OTHER,
                              found < stated ? "truncated: packets are missing"
                                             : "there is data beyond the declared length");
    input->info.samples = is_whole ? stated : found;
    TRY(cf_check_format(input, &input->info.format, &(struct storage){.width = sizeof(uint32_t)}));
    return cf_set_channel_mask(input, 0);
}

static cuflac_status read_dump(void *state, uint8_t *pcm, size_t capacity, size_t *samples)
{
    struct dump *dump = state;
    struct input *input = dump->input;
    size_t in_packet = AUDIO_SIZE / dump->width, first = dump->next_sample % in_packet;
    size_t count = (size_t)min_u64(min_u64(capacity, in_packet - first),
                                   input->info.samples - dump->next_sample);
    if (count == 0)
        return cf_source_seek(&input->source, input->source.size);
    struct view packet;
    TRY(cf_source_view(&input->source, dump->start + dump->next_sample / in_packet * PACKET_SIZE,
                       PACKET_SIZE, &packet));
    uint8_t sum = 0, stored[AUDIO_SIZE * 2] = {0};
    for (size_t i = 1; i < PACKET_SIZE - 1; i++)
        sum ^= packet.data[i];
    if (!view_matches(packet, "\xF0\x7E?\2") || sum != 0)
        return REFUSE(input, "the file is damaged: a packet fails its checksum");

    const uint8_t *from = packet.data + AUDIO_OFFSET + first * dump->width;
    for (size_t i = 0; i < count; i++) {
        uint32_t value = 0;
        for (size_t byte = 0; byte < dump->width; byte++)
            value |= (*from++ & 0x7Fu) << (25 - 7 * byte);
        store_le32(stored + 4 * i, value);
    }
    TRY(cf_unpack(input, &(struct storage){.width = 4, .is_unsigned = true}, stored, count));
    memcpy(pcm, stored, count * pcm_stride(&input->info.format));
    dump->next_sample += *samples = count;
    return CUFLAC_OK;
}

const struct format cf_sds_format = {probe, sizeof(struct dump), open_dump, .read = read_dump};
