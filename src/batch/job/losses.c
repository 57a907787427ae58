/* Names what an input has besides its audio, and its output has not. */
#include "batch/job/steps.h"

#include "api/encoder.h"
#include "base/array.h"
#include "base/hash.h"
#include "base/numbers.h"
#include "base/text.h"
#include "flac/write/serialise.h"
#include "formats/speakers.h"

#include <stdio.h>
#include <stdlib.h>

#define LOST "lost with the input: "

enum {
    LIST_SIZE = 300
};

/* One tag, or one block of any other kind. */
struct item {
    uint64_t content; /* a hash. It comes first, since items are sorted by it */
    uint64_t role;    /* the same for all that an item of the caller's own would replace */
    char name[40];
};

struct items {
    struct item *all;
    size_t count;
};

static cuflac_status add_item(struct items *items, struct item item, struct error *error)
{
    return APPEND(items->all, items->count, item) ? CUFLAC_OK : FAIL_MEMORY(error);
}

static cuflac_status add_tag(struct items *items, const char *text, size_t size,
                             struct error *error)
{
    struct item item = {.role = HASH_START};
    size_t length = 0;
    for (; length < size && text[length] != '='; length++)
        item.role = hash_number(item.role, (uint8_t)text[length] | 0x20u); /* in either case */
    item.content = hash_bytes(item.role, text + length, size - length);
    snprintf(item.name, sizeof item.name, "the tag %.*s", (int)length, text);
    return add_item(items, item, error);
}

static bool is_among(const void *id, const char *ids)
{
    while (*ids && memcmp(id, ids, 4) != 0)
        ids += 4;
    return *ids;
}

static cuflac_status add_block(struct items *items, const FLAC__StreamMetadata *block,
                               struct error *error)
{
    /* Padding and a container's own structure are no loss, since any new file has its own. */
    const FLAC__StreamMetadata_Application *chunk = &block->data.application;
    bool is_chunk = block->type == FLAC__METADATA_TYPE_APPLICATION && block->length >= 8 &&
                    is_among(chunk->id, "riffaiffw64 ");
    if (block->type == FLAC__METADATA_TYPE_PADDING ||
        (is_chunk && is_among(chunk->data, "RIFFRF64riffds64fmt factdataJUNKFORMFVERCOMMSSND")))
        return CUFLAC_OK;

    uint8_t *bytes = malloc(cf_serialise_block(block, false, NULL));
    if (!bytes)
        return FAIL_MEMORY(error);
    uint64_t hash = hash_bytes(HASH_START, bytes, cf_serialise_block(block, false, bytes));
    free(bytes);
    struct item item = {hash, hash, "a metadata block"};
    if (block->type == FLAC__METADATA_TYPE_PICTURE)
        item = (struct item){hash, hash_number(HASH_START, block->data.picture.type), "a picture"};
    else if (block->type == FLAC__METADATA_TYPE_CUESHEET)
        item = (struct item){hash, FLAC__METADATA_TYPE_CUESHEET, "the cue sheet"};
    else if (is_chunk)
        snprintf(item.name, sizeof item.name, "the chunk %.4s", (const char *)chunk->data);
    return add_item(items, item, error);
}

static cuflac_status add_blocks(struct items *items, const struct blocks *blocks,
                                struct error *error)
{
    for (size_t i = 0; i < blocks->count; i++) {
        const FLAC__StreamMetadata *block = blocks->items[i];
        if (block->type != FLAC__METADATA_TYPE_VORBIS_COMMENT) {
            TRY(add_block(items, block, error));
            continue;
        }
        const FLAC__StreamMetadata_VorbisComment *tags = &block->data.vorbis_comment;
        for (uint32_t k = 0; k < tags->num_comments; k++)
            if (tags->comments[k].length > 0)
                TRY(add_tag(items, (const char *)tags->comments[k].entry, tags->comments[k].length,
                            error));
    }
    return CUFLAC_OK;
}

/* What the caller has asked to replace is not lost, so these count by their role. */
static cuflac_status add_replacements(struct items *items, const struct job *job)
{
    /* The mask is compared as a number. The rest is replaced with ReplayGain. */
    static const char *const names[] = {CHANNEL_MASK_TAG,        "REPLAYGAIN_TRACK_GAIN",
                                        "REPLAYGAIN_TRACK_PEAK", "REPLAYGAIN_ALBUM_GAIN",
                                        "REPLAYGAIN_ALBUM_PEAK", "REPLAYGAIN_REFERENCE_LOUDNESS"};
    for (size_t i = 0; i < (job->settings->replay_gain ? sizeof names / sizeof *names : 1); i++)
        TRY(add_tag(items, names[i], strlen(names[i]), job->error));

    const struct metadata *own = cf_encoder_metadata(job->runner->encoder);
    if (cf_writes_flac(job->settings)) {
        TRY(add_blocks(items, &own->blocks, job->error));
        TRY(add_blocks(items, &cf_job_request(job)->blocks, job->error));
    }
    if (cf_writes_flac(job->settings) && own->cue_sheet)
        TRY(add_item(items, (struct item){.role = FLAC__METADATA_TYPE_CUESHEET}, job->error));
    if (job->entry->part) {
        static const char in_first_track[] = "TIME_REFERENCE";
        TRY(add_tag(items, in_first_track, strlen(in_first_track), job->error));
        TRY(add_blocks(items, &job->entry->part->blocks, job->error));
    }
    for (size_t i = 0; i < items->count; i++)
        items->all[i].content = items->all[i].role;
    return CUFLAC_OK;
}

static bool has(const struct items *sorted, uint64_t hash)
{
    return bsearch(&hash, sorted->all, sorted->count, sizeof *sorted->all, compare_u64);
}

static cuflac_status list_missing(struct job *job, const struct input_info *output,
                                  char list[LIST_SIZE])
{
    struct items kept = {0}, wanted = {0};
    cuflac_status status = add_replacements(&kept, job);
    if (status == CUFLAC_OK)
        status = add_blocks(&kept, &output->blocks, job->error);
    if (status == CUFLAC_OK)
        status = add_blocks(&wanted, &job->input.info->blocks, job->error);
    if (status == CUFLAC_OK)
        qsort(kept.all, kept.count, sizeof *kept.all, compare_u64);
    for (size_t i = 0; status == CUFLAC_OK && i < wanted.count; i++)
        if (!has(&kept, wanted.all[i].content) && !has(&kept, wanted.all[i].role))
            cf_text_list(list, LIST_SIZE, wanted.all[i].name);
    free(kept.all);
    free(wanted.all);
    return status;
}

cuflac_status cf_warn_of_losses(struct job *job, const struct input_info *output)
{
    const struct input_info *input = job->input.info;
    bool can_keep = input->can_keep_foreign && !job->entry->part;
    if (*input->lost_chunks)
        cf_warn_because(&job->warner, can_keep ? CUFLAC_CAUSE_CHUNKS_LOST : CUFLAC_CAUSE_OTHER,
                        "these chunks are " LOST "%s", input->lost_chunks);
    if (input->guessed_text)
        cf_warn_because(&job->warner, CUFLAC_CAUSE_CHARSET,
                        LOST "the original text of its tags, whose encoding was guessed");

    char list[LIST_SIZE] = "";
    if (input->lost_tags)
        cf_text_list(list, sizeof list, "the tags");
    if (input->lost_pictures)
        cf_text_list(list, sizeof list, "the pictures");
    if (input->channel_mask != output->channel_mask)
        cf_text_list(list, sizeof list, "the channel mask");
    TRY(list_missing(job, output, list));
    if (*list)
        cf_warn(&job->warner, LOST "%s", list);
    return CUFLAC_OK;
}

static cuflac_status foretell_for_track(struct job *job)
{
    struct input_info track = {.channel_mask = job->input.info->channel_mask};
    cuflac_status status = cf_blocks_merge(&track.blocks, &job->input.info->blocks, job->error);
    cf_drop_positions(job, &track.blocks);
    if (status == CUFLAC_OK)
        status = cf_warn_of_losses(job, &track);
    cf_blocks_clear(&track.blocks);
    return status;
}

cuflac_status cf_foretell_losses(struct job *job)
{
    if (cf_writes_flac(job->settings))
        return job->entry->part ? foretell_for_track(job) : cf_warn_of_losses(job, job->input.info);

    struct view file = {0};
    struct input *output = NULL;
    struct input_options options = cf_output_options(job);
    cuflac_status status = cf_decode_without_audio(job, &file);
    struct source_io io = cf_memory_io(&file);
    if (status == CUFLAC_OK)
        status = cf_input_open(&io, &options, &output, job->error);
    if (status == CUFLAC_OK)
        status = cf_warn_of_losses(job, cf_input_info(output));
    cf_input_close(output);
    free((uint8_t *)file.data);
    return status;
}
