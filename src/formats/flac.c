/* What lies around a FLAC stream: Ogg pages, other streams in a chain, and foreign tags. */
#include "formats/reader.h"

#include "flac/read/ogg.h"
#include "flac/read/reader.h"
#include "formats/speakers.h"
#include "formats/tags/loose.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    OGG_FIRST_PACKET = 28, /* behind a page's header with one segment */
    MAX_TRAILING_TAGS = 3
};

struct flac_file {
    struct input *input;
    struct damage damage;
    struct flac_reader *reader;
    struct ogg_reader ogg;
    struct source ogg_stream;
    struct flac_metadata metadata; /* of the present stream */
};

static const char *probe(struct view start)
{
    return view_matches(start, "fLaC") ? "FLAC" : view_matches(start, "OggS") ? "Ogg" : NULL;
}

static cuflac_status native_ends_at(void *user, uint64_t offset, bool *ends)
{
    struct input *input = user;
    for (int count = 0; count < MAX_TRAILING_TAGS; count++) {
        struct loose_tag tag;
        TRY(cf_loose_tag_at(&input->source, offset, &tag));
        if (!tag.name || tag.size > MAX_LOOKAHEAD)
            break;
        cf_tags_note_lost(&input->tags, tag.name);
        offset += tag.size;
    }
    size_t nulls;
    TRY(cf_count_final_nulls(&input->source, offset, &nulls));
    *ends = offset + nulls == input->source.size;
    return *ends ? cf_source_seek(&input->source, input->source.size) : CUFLAC_OK;
}

static cuflac_status ogg_ends_at(void *user, uint64_t offset, bool *ends)
{
    struct view next;
    TRY(cf_source_view(user, offset, 1, &next));
    *ends = next.size == 0;
    return CUFLAC_OK;
}

static void close_stream(struct flac_file *file)
{
    cf_flac_close(file->reader);
    file->reader = NULL;
    cf_source_close(&file->ogg_stream);
    cf_blocks_clear(&file->metadata.blocks);
}

static cuflac_status open_stream(struct flac_file *file)
{
    struct input *input = file->input;
    struct flac_reader_options options = {&input->source,          &file->damage,
                                          input->options.pipeline, input->options.read_ahead,
                                          native_ends_at,          input};
    close_stream(file);
    if (input->info.container == CONTAINER_OGG_FLAC) {
        struct source_io io = cf_ogg_next_stream(&file->ogg);
        cf_source_open(&file->ogg_stream, &io, &input->error);
        options.user = options.source = &file->ogg_stream;
        options.ends_at = ogg_ends_at;
    }
    TRY(cf_flac_open(&options, &file->reader, &file->metadata));
    if (file->metadata.has_broken_tags)
        cf_tags_note_broken(&input->tags, "the block of tags");
    input->info.has_md5 &= !view_is_null((struct view){file->metadata.info.md5sum, 16});
    return CUFLAC_OK;
}

static cuflac_status open_next_in_chain(struct flac_file *file)
{
    struct input *input = file->input;
    const struct pcm_format *format = &file->metadata.format;
    TRY(open_stream(file));
    if (!same_format(format, &input->info.format))
        return REFUSE(input,
                      "the format changes within the chain, to %" PRIu32 " channels of %" PRIu32
                      " bits at %" PRIu32 " Hz; split the file there",
                      format->channels, format->depth, format->rate);
    cf_tags_note_lost(&input->tags, "the metadata of the chain's later streams");
    return CUFLAC_OK;
}

static cuflac_status refuse_lossy_ogg(struct input *input)
{
    static const struct tag_name codings[] = {
        {"\1vorbis", "Ogg Vorbis"}, {"OpusHead", "Opus"}, {"Speex", "Speex"}, {0}};
    struct view packet;
    TRY(cf_source_view(&input->source, input->source.position + OGG_FIRST_PACKET, 8, &packet));
    for (const struct tag_name *coding = codings; coding->own; coding++)
        if (view_matches(packet, coding->own))
            return cf_refuse_coding(input, coding->usual);
    return CUFLAC_OK;
}

/* False if the tags state no mask. */
static bool read_channel_mask(const struct blocks *blocks, uint32_t *mask)
{
    const char *value = cf_blocks_tag(blocks, CHANNEL_MASK_TAG);
    if (!value || !*value)
        return false;
    char *end;
    uint32_t tagged = (uint32_t)strtoul(value, &end, 16);
    if (*end == '\0')
        *mask = tagged;
    return *end == '\0';
}

/* Moves the stream's blocks to the input. Without its tags, the channel mask still stays. */
static cuflac_status take_blocks(struct input *input, struct blocks *blocks)
{
    struct input_info *info = &input->info;
    info->channel_mask = cf_speakers_default_mask(info->format.channels);
    bool has_mask = read_channel_mask(blocks, &info->channel_mask);
    cf_blocks_clear(&info->blocks);
    info->blocks = *blocks;
    *blocks = (struct blocks){0};
    if (input->tags.wanted)
        return CUFLAC_OK;

    const FLAC__StreamMetadata *tags = info->blocks.tags;
    info->lost_tags = tags && tags->data.vorbis_comment.num_comments > has_mask;
    cf_blocks_remove(&info->blocks, FLAC__METADATA_TYPE_VORBIS_COMMENT);
    info->lost_pictures = cf_blocks_remove(&info->blocks, FLAC__METADATA_TYPE_PICTURE);
    return cf_set_channel_mask(input, info->channel_mask);
}

static cuflac_status open_flac(void *state, struct input *input)
{
    struct flac_file *file = state;
    struct input_info *info = &input->info;
    struct view start;
    TRY(cf_source_view(&input->source, input->source.position, PROBE_SIZE, &start));
    bool is_ogg = view_matches(start, "OggS");
    info->container = is_ogg ? CONTAINER_OGG_FLAC : CONTAINER_FLAC;
    file->input = input;
    file->damage = (struct damage){input->options.decode_through_errors, input->options.warner, 0};
    file->ogg = (struct ogg_reader){
        .file = &input->source, .damage = &file->damage, .takes_chain = input->options.chained};

    /* The stream's own tags are the ones that count. */
    cf_tags_clear(&input->tags);
    info->guessed_text = false;
    if (input->source.position > 0)
        cf_tags_note_lost(&input->tags, "ID3v2");
    TRY(is_ogg ? refuse_lossy_ogg(input) : cf_loose_tags_note_last(&input->source, &input->tags));

    info->has_md5 = true;
    TRY(open_stream(file));
    const FLAC__StreamMetadata_StreamInfo *stated = &file->metadata.info;
    info->format = file->metadata.format;
    if (info->format.rate == 0 || info->format.depth < MIN_DEPTH)
        return REFUSE(input, "the file is damaged: its STREAMINFO describes no audio");
    info->expected_samples = stated->total_samples;
    info->samples = is_ogg && input->options.chained ? 0 : stated->total_samples;
    info->min_block = stated->min_blocksize;
    info->max_block = stated->max_blocksize;
    memcpy(info->md5, stated->md5sum, sizeof info->md5);
    return take_blocks(input, &file->metadata.blocks);
}

static cuflac_status read_flac(void *state, uint8_t *pcm, size_t capacity, size_t *samples)
{
    struct flac_file *file = state;
    for (;;) {
        TRY(cf_flac_read(file->reader, pcm, capacity, samples));
        if (*samples > 0 || !file->ogg.at_next_stream)
            return CUFLAC_OK;
        TRY(open_next_in_chain(file));
    }
}

static cuflac_status seek_flac(void *state, uint64_t samples, uint64_t *passed)
{
    const struct flac_file *file = state;
    return cf_flac_seek(file->reader, samples, passed);
}

static cuflac_status start_flac(void *state, const struct gpu_pcm *pcm)
{
    const struct flac_file *file = state;
    return cf_flac_start(file->reader, pcm);
}

static cuflac_status place_flac(void *state, size_t *samples)
{
    const struct flac_file *file = state;
    return cf_flac_place(file->reader, samples);
}

static void close_flac(void *state)
{
    struct flac_file *file = state;
    close_stream(file);
    cf_ogg_reader_clear(&file->ogg);
}

const struct format cf_flac_format = {
    probe,     sizeof(struct flac_file), open_flac, read_flac, seek_flac, close_flac, start_flac,
    place_flac};
