/* FLAC and Ogg FLAC as a row of the table of formats, with the foreign tags around them. */
#include "formats/flac.h"

#include "flac/read/file.h"
#include "formats/reader.h"
#include "formats/tags/loose.h"
#include "pipeline/stream.h"

#include <stdlib.h>

enum {
    OGG_FIRST_PACKET = 28 /* behind a page's header with one segment */
};

struct flac_input {
    struct input *input;
    struct flac_file file;
    struct flac_metadata metadata;
    struct stream *stream;
    uint64_t end; /* where the tags start that were found from the end of a file */
};

static cuflac_status native_ends_at(void *user, uint64_t offset, bool *ends)
{
    struct flac_input *flac = user;
    struct input *input = flac->input;
    struct source *source = &input->source;
    TRY(cf_loose_tags_read_rest(source, offset, flac->end, &input->tags, ends));
    /* Some tags can be found only from their end, so see the rest of a pipe before failing it. */
    if (!*ends && !source->seekable && !input->options.decode_through_errors) {
        TRY(cf_source_hold_rest(source));
        TRY(cf_loose_tags_read_last(source, &input->tags, &flac->end));
        TRY(cf_loose_tags_read_rest(source, offset, flac->end, &input->tags, ends));
    }
    return *ends ? cf_source_seek(source, source->size) : CUFLAC_OK;
}

static cuflac_status refuse_lossy_ogg(struct input *input)
{
    static const char *const codings[][2] = {
        {"\1vorbis", "Ogg Vorbis"}, {"OpusHead", "Opus"}, {"Speex", "Speex"}};
    struct view packet =
        cf_source_peek(&input->source, input->source.position + OGG_FIRST_PACKET, 8);
    for (size_t i = 0; i < sizeof codings / sizeof *codings; i++)
        if (view_matches(packet, codings[i][0]))
            return cf_refuse_coding(input, codings[i][1]);
    return input->source.deferred;
}

bool cf_flac_channel_mask(const struct flac_metadata *metadata, uint32_t *mask)
{
    const char *value = cf_blocks_tag(&metadata->blocks, CHANNEL_MASK_TAG);
    *mask = cf_speakers_default_mask(metadata->format.channels);
    if (!value || !*value)
        return false;
    char *end;
    uint32_t tagged = (uint32_t)strtoul(value, &end, 16);
    if (*end == '\0')
        *mask = tagged;
    return *end == '\0';
}

/* Moves the stream's blocks to the input. Without its tags, the channel mask still stays. */
static cuflac_status take_blocks(struct input *input, struct flac_metadata *metadata)
{
    struct input_info *info = &input->info;
    bool has_mask = cf_flac_channel_mask(metadata, &info->channel_mask);

    /* The only blocks so far are the pictures of loose tags, and they go behind the stream's. */
    struct blocks pictures = info->blocks;
    info->blocks = metadata->blocks;
    metadata->blocks = (struct blocks){0};
    input->tags.own_count = cf_blocks_tag_count(&info->blocks);
    cf_tags_take_blocks(&input->tags, &pictures);
    if (!input->options.no_tags)
        return CUFLAC_OK;

    info->lost_tags = input->tags.own_count > has_mask;
    cf_blocks_remove(&info->blocks, FLAC__METADATA_TYPE_VORBIS_COMMENT);
    info->lost_pictures |= cf_blocks_remove(&info->blocks, FLAC__METADATA_TYPE_PICTURE);
    return cf_set_channel_mask(input, info->channel_mask);
}

static cuflac_status open_flac(void *state, struct input *input)
{
    struct flac_input *flac = state;
    struct input_info *info = &input->info;
    bool is_ogg = view_matches(cf_peek_start(&input->source), "OggS");
    info->container = is_ogg ? CONTAINER_OGG_FLAC : CONTAINER_FLAC;
    flac->input = input;
    TRY(is_ogg ? refuse_lossy_ogg(input)
               : cf_loose_tags_read_last(&input->source, &input->tags, &flac->end));

    if (input->options.pipeline)
        TRY(cf_stream_new(input->options.pipeline, &flac->stream, &input->error));
    struct flac_options options = {
        .file = &input->source,
        .takes_chain = input->options.chained,
        .by_libflac = input->options.by_libflac,
        .is_as_stated = input->options.is_read_back,
        .damage = {.salvages = input->options.decode_through_errors,
                   .warner = input->options.warner},
        .stream = flac->stream,
        .read_ahead = UINT64_MAX,
        .ends_at = native_ends_at,
        .user = flac,
    };
    TRY(cf_flac_open(&flac->file, &options, &flac->metadata));
    if (flac->metadata.has_broken_tags)
        cf_tags_note_broken(&input->tags, "the block of tags");

    /* A recording is read frame by frame, so that no frame waits for the next when it stalls. */
    const FLAC__StreamMetadata_StreamInfo *stated = &flac->metadata.info;
    if (input->options.may_record && !input->source.seekable && cf_flac_length(&flac->file) == 0)
        flac->file.options.read_ahead = 0;

    info->format = flac->metadata.format;
    info->expected_samples = stated->total_samples;
    info->samples = cf_flac_length(&flac->file);
    info->min_block = stated->min_blocksize;
    info->max_block = stated->max_blocksize;
    info->has_md5 = flac->file.has_md5;
    memcpy(info->md5, stated->md5sum, sizeof info->md5);
    return take_blocks(input, &flac->metadata);
}

static cuflac_status read_flac(void *state, uint8_t *pcm, size_t capacity, size_t *samples)
{
    struct flac_input *flac = state;
    TRY(cf_flac_expect(&flac->file, UINT64_MAX));
    TRY(cf_flac_read(&flac->file, pcm, capacity, samples));
    flac->input->info.has_md5 = flac->file.has_md5;
    if (*samples == 0 && flac->file.links > 1)
        cf_tags_note_lost(&flac->input->tags, "the metadata of the chain's later streams");
    return CUFLAC_OK;
}

/*
 * Once reading has begun, samples are passed over by decoding, so that the MD5 is still checked.
 * So are those of a chain, since a jump could confuse two streams that have one serial number.
 */
static cuflac_status seek_flac(void *state, uint64_t samples, uint64_t *passed)
{
    struct flac_input *flac = state;
    bool may_be_chain = flac->file.is_ogg && flac->input->options.chained;
    if (!flac->input->source.seekable || may_be_chain || cf_flac_position(&flac->file) > 0)
        return CUFLAC_OK;
    TRY(cf_flac_seek(&flac->file, samples));
    *passed = cf_flac_position(&flac->file);
    return CUFLAC_OK;
}

static void close_flac(void *state)
{
    struct flac_input *flac = state;
    cf_flac_close(&flac->file);
    cf_flac_metadata_clear(&flac->metadata);
    cf_stream_free(flac->stream);
}

const struct format cf_flac_format = {
    cf_flac_probe, sizeof(struct flac_input), open_flac, read_flac, seek_flac, close_flac};
