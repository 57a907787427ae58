/* Gives the header and the frames to the write callback, in the pieces that cuflac.h promises. */
#include "flac/write/muxer.h"

#include "flac/write/serialise.h"

/* Writes the first `size` bytes of the header, which end with a block. */
static cuflac_status write_header(struct muxer *muxer, size_t size, struct error *error)
{
    const uint8_t *bytes = muxer->header.bytes;
    if (muxer->ogg)
        return cf_ogg_write_header(muxer->ogg, &muxer->header, size, error);
    if (muxer->sink.takes_many)
        return sink_write(&muxer->sink, bytes, size, CUFLAC_DATA_METADATA, 0, error);

    TRY(sink_write(&muxer->sink, bytes, MARKER_SIZE, CUFLAC_DATA_MARKER, 0, error));
    for (size_t at = MARKER_SIZE, length; at < size; at += length) {
        length = cf_serialised_size(bytes + at);
        TRY(sink_write(&muxer->sink, bytes + at, length, CUFLAC_DATA_METADATA, 0, error));
    }
    return CUFLAC_OK;
}

static cuflac_status build_header(struct header *built, const struct muxer_options *options,
                                  struct error *error)
{
    struct header_options header = options->header;
    header.rewritable = options->sink.seek != NULL;
    /* Ogg FLAC gets no seek table. Its offsets would not count the pages, which players bisect. */
    header.seek_table = header.seek_table && !options->ogg;
    return cf_header_build(built, &header, error);
}

cuflac_status cf_muxer_bound(const struct muxer_options *options, uint64_t frames, uint64_t bytes,
                             uint64_t *bound, struct error *error)
{
    struct header header = {0};
    cuflac_status status = build_header(&header, options, error);
    *bound = header.size + bytes;
    if (options->ogg) /* STREAMINFO and the padding are two more packets */
        *bound = cf_ogg_bound(*bound, header.blocks.count + 2 + frames);
    cf_header_clear(&header);
    return status;
}

cuflac_status cf_muxer_start(struct muxer *muxer, const struct muxer_options *options,
                             struct error *error)
{
    muxer->sink = options->sink;
    muxer->page_for_each_frame = options->page_for_each_frame;
    TRY(build_header(&muxer->header, options, error));
    if (options->ogg)
        TRY(cf_ogg_new(&muxer->header, options->serial_number, &muxer->sink, &muxer->ogg, error));
    TRY(sink_open(&muxer->sink, error));
    return write_header(muxer, muxer->header.size, error);
}

void cf_muxer_clear(struct muxer *muxer)
{
    cf_ogg_free(muxer->ogg);
    cf_header_clear(&muxer->header);
    *muxer = (struct muxer){0};
}

cuflac_status cf_muxer_write(struct muxer *muxer, const struct frame_run *run, struct error *error)
{
    uint64_t before = muxer->header.samples;
    cf_header_add_frames(&muxer->header, run);
    if (muxer->sink.takes_many && !muxer->ogg)
        return sink_write(&muxer->sink, run->data, run->size, CUFLAC_DATA_FRAME,
                          (uint32_t)(muxer->header.samples - before), error);

    const uint8_t *data = run->data;
    for (uint32_t i = 0; i < run->count; i++) {
        struct frame_size frame = run->frames[i];
        if (muxer->ogg)
            TRY(cf_ogg_write_frame(muxer->ogg, data, frame, error));
        else
            TRY(sink_write(&muxer->sink, data, frame.bytes, CUFLAC_DATA_FRAME, frame.samples,
                           error));
        if (muxer->page_for_each_frame)
            TRY(cf_muxer_flush(muxer, error));
        data += frame.bytes;
    }
    return CUFLAC_OK;
}

cuflac_status cf_muxer_flush(struct muxer *muxer, struct error *error)
{
    return muxer->ogg ? cf_ogg_flush(muxer->ogg, error) : CUFLAC_OK;
}

bool cf_muxer_takes_late(const struct muxer *muxer)
{
    return muxer->sink.seek && !muxer->ogg;
}

cuflac_status cf_muxer_add_blocks(struct muxer *muxer, const struct blocks *late,
                                  struct error *error)
{
    if (!cf_muxer_takes_late(muxer))
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "%s cannot take metadata that follows the audio",
                    muxer->ogg ? "Ogg FLAC" : "an output that does not seek");
    return cf_header_add_blocks(&muxer->header, late, error);
}

cuflac_status cf_muxer_finish(struct muxer *muxer, const uint8_t md5[16], struct error *error)
{
    if (muxer->ogg)
        TRY(cf_ogg_finish(muxer->ogg, error));
    if (!muxer->sink.seek)
        return CUFLAC_OK;
    size_t changed = cf_header_complete(&muxer->header, md5);
    TRY(sink_seek(&muxer->sink, 0, error));
    TRY(write_header(muxer, changed, error));
    return sink_seek(&muxer->sink, muxer->sink.size, error);
}
