/* Works out the metadata that an output is to have, and compares inputs and outputs with that. */
#include "batch/job/steps.h"

#include "api/encoder.h"
#include "base/text.h"
#include "batch/plan/track_tags.h"
#include "flac/metadata/image.h"
#include "formats/export.h"
#include "formats/speakers.h"
#include "formats/tags/names.h"

#include <stdlib.h>

/* ---- What an output gets ---- */

bool cf_wants_cover(const struct job *job)
{
    return job->entry->cover &&
           !cf_blocks_find(&job->input.info->blocks, FLAC__METADATA_TYPE_PICTURE);
}

static cuflac_status add_cover(struct blocks *blocks, const char *path, struct error *error)
{
    struct picture picture = {.type = FLAC__STREAM_METADATA_PICTURE_TYPE_FRONT_COVER};
    char *data;
    TRY(cf_check(error, cf_read_all(path, MAX_BLOCK_LENGTH, &data, &picture.size), "cannot read"));
    picture.data = (uint8_t *)data;
    cuflac_status status = cf_image_inspect(picture.data, picture.size).width > 0
                               ? cf_blocks_add_picture(blocks, &picture, error)
                               : FAIL(error, CUFLAC_ERROR_INPUT, "not a PNG, JPEG or GIF image");
    free(data);
    return status;
}

/* Removes the metadata that gives positions in the whole audio, which are wrong for a part. */
static void drop_positions(const struct job *job, const struct warner *warner,
                           struct blocks *blocks)
{
    bool had_cue_sheet = cf_blocks_remove_tag(blocks, "CUESHEET");
    had_cue_sheet |= cf_blocks_remove(blocks, FLAC__METADATA_TYPE_CUESHEET);
    if (had_cue_sheet)
        cf_warn(warner, "the cue sheet is left out, since only a part of the audio is taken");
    if (job->target->first > 0)
        cf_blocks_remove_tag(blocks, "TIME_REFERENCE");
    if (cf_blocks_remove_tag(blocks, "CHAPTER*"))
        cf_warn(warner, "the chapters are left out, since only a part of the audio is taken");
}

cuflac_status cf_inherited_blocks(struct job *job, const struct input_info *input,
                                  const struct warner *warner, struct blocks *blocks)
{
    const struct entry *entry = job->entry;
    struct error *error = job->error;
    const struct block *padding = cf_blocks_find(&input->blocks, FLAC__METADATA_TYPE_PADDING);
    TRY(entry->track ? cf_track_metadata(entry->track, &input->blocks, warner, blocks, error)
                     : cf_blocks_merge(blocks, &input->blocks, error));
    if (cf_wants_cover(job) && add_cover(blocks, entry->cover, error) != CUFLAC_OK) {
        if (error->status == CUFLAC_ERROR_MEMORY)
            return error->status;
        cf_warn(warner, "the cover is left out: %s: %s", entry->cover, error->message);
    }
    if (padding)
        TRY(cf_blocks_append(blocks, cf_block_share(padding), error));
    if (!cf_range_is_whole(job->range))
        drop_positions(job, warner, blocks);
    return CUFLAC_OK;
}

/* The blocks of a FLAC output, merged in the same order of precedence as in the encoder. */
static cuflac_status gather_encoded(struct job *job, const struct input_info *input,
                                    struct blocks *all)
{
    struct blocks inherited = {0};
    TRY(cf_blocks_merge(all, &cf_job_request(job)->blocks, job->error));
    TRY(cf_blocks_merge(all, &job->runner->encoder->metadata.blocks, job->error));
    cuflac_status status = cf_inherited_blocks(job, input, &(struct warner){0}, &inherited);
    if (status == CUFLAC_OK)
        status = cf_blocks_merge(all, &inherited, job->error);
    cf_blocks_clear(&inherited);
    return status;
}

/* What a decoded output would hold is found by writing its header, and reading that again. */
static cuflac_status gather_decoded(struct job *job, struct blocks *all, uint32_t *channel_mask)
{
    struct view file = {0};
    struct input *output = NULL;
    struct input_options options = cf_output_options(job);
    cuflac_status status = cf_decode_without_audio(job, &file);
    struct source_io io = cf_memory_io(&file);
    if (status == CUFLAC_OK)
        status = cf_input_open(&io, &options, &output, job->error);
    if (status == CUFLAC_OK) {
        *channel_mask = cf_input_info(output)->channel_mask;
        status = cf_blocks_merge(all, &cf_input_info(output)->blocks, job->error);
    }
    cf_input_close(output);
    free((uint8_t *)file.data);
    return status;
}

/* The blocks and the channel mask that a new output would have. The caller clears the blocks. */
static cuflac_status gather_wanted(struct job *job, const struct input_info *input,
                                   struct blocks *wanted, uint32_t *channel_mask)
{
    *channel_mask = input->channel_mask;
    return cf_writes_flac(job->settings) ? gather_encoded(job, input, wanted)
                                         : gather_decoded(job, wanted, channel_mask);
}

/* What the run computes afresh is never compared, so the inventory counts as having it. */
static void add_computed(const struct job *job, struct hash_set *inventory)
{
    cf_hash_set_add(inventory, cf_tag_item(view_of_string(CHANNEL_MASK_TAG)).role);
    bool has_gain = job->settings->replay_gain || job->settings->compare;
    for (size_t i = 0; has_gain && i < GAIN_TAG_NAMES; i++)
        cf_hash_set_add(inventory, cf_tag_item(view_of_string(cf_gain_tag_names[i])).role);
    if (cf_writes_flac(job->settings) && job->runner->encoder->metadata.cue_sheet)
        cf_hash_set_add(inventory, FLAC__METADATA_TYPE_CUESHEET);
}

/* ---- What would be lost with the input ---- */

/* What the reader could not turn into metadata blocks. */
static void list_unread(const struct input_info *input, char *list)
{
    if (*input->losses)
        cf_text_list(list, MAX_LOSSES_SIZE, input->losses);
    if (input->has_latin1_tags)
        cf_text_list(list, MAX_LOSSES_SIZE, "the bytes of its tags, whose encoding is not known");
    if (input->lost_tags)
        cf_text_list(list, MAX_LOSSES_SIZE, "the tags");
    if (input->lost_pictures)
        cf_text_list(list, MAX_LOSSES_SIZE, "the pictures");
}

cuflac_status cf_find_losses(struct job *job)
{
    const struct input_info *input = job->input.info;
    struct hash_set kept = {0};
    uint32_t channel_mask = 0;
    cuflac_status status = CUFLAC_OK;
    for (size_t i = 0; i < job->count && status == CUFLAC_OK; i++) {
        struct blocks wanted = {0};
        cf_job_turn_to(job, &job->targets[i]);
        status = gather_wanted(job, input, &wanted, &channel_mask);
        cf_inventory_add(&kept, &wanted);
        cf_blocks_clear(&wanted);
    }

    /* What the caller has asked to replace is not lost. */
    add_computed(job, &kept);
    if (cf_writes_flac(job->settings)) {
        cf_inventory_add_roles(&kept, &job->runner->encoder->metadata.blocks);
        cf_inventory_add_roles(&kept, &cf_job_request(job)->blocks);
    }

    *job->losses = '\0';
    list_unread(input, job->losses);
    if (channel_mask != input->channel_mask)
        cf_text_list(job->losses, MAX_LOSSES_SIZE, "the channel mask");
    struct blocks of_image = {0};
    if (status == CUFLAC_OK && job->entry->track)
        status =
            cf_image_metadata_to_keep(job->entry->track, &input->blocks, &of_image, job->error);
    cf_list_missing(job->entry->track ? &of_image : &input->blocks, &kept, job->losses);
    cf_blocks_clear(&of_image);
    return cf_hash_set_clear(&kept) ? status : FAIL_MEMORY(job->error);
}

/* ---- An output that exists ---- */

static bool has_foreign_metadata(const struct input_info *info)
{
    enum container container;
    return cf_export_foreign_container(&info->blocks, &container);
}

/* Adds the tags of an output that are the input's, under a name that release 1.1 gave them. */
static void add_renamed(struct hash_set *inventory, const struct blocks *input,
                        const struct blocks *output)
{
    for (uint32_t i = 0; i < cf_blocks_tag_count(output); i++) {
        uint64_t tag = cf_tag_item(output->comments[i]).content;
        for (uint32_t k = 0; k < cf_blocks_tag_count(input) && !cf_hash_set_has(inventory, tag);
             k++)
            if (cf_tag_is_former(cf_blocks_tag_at(output, i), cf_blocks_tag_at(input, k)))
                cf_hash_set_add(inventory, tag);
    }
}

static cuflac_status compare_with(struct job *job, const struct input_info *input,
                                  const struct input_info *output, char *lacking, char *own)
{
    struct blocks wanted = {0};
    struct hash_set found = {0}, expected = {0};
    uint32_t channel_mask;
    cuflac_status status = gather_wanted(job, input, &wanted, &channel_mask);
    if (channel_mask != output->channel_mask)
        cf_text_list(lacking, MAX_LOSSES_SIZE, "the channel mask");
    cf_inventory_add(&found, &output->blocks);
    add_computed(job, &found);
    cf_list_missing(&wanted, &found, lacking);

    /*
     * Other options, or an earlier release, may have carried more over from the sources. A check
     * need not repeat the options for gain and covers.
     */
    add_computed(job, &expected);
    cf_inventory_add(&expected, &wanted);
    cf_inventory_add(&expected, &input->blocks);
    if (!is_flac(input))
        add_renamed(&expected, &input->blocks, &output->blocks);
    if (job->entry->track)
        cf_inventory_add(&expected, &job->entry->track->blocks);
    if (job->settings->compare && !cf_blocks_find(&input->blocks, FLAC__METADATA_TYPE_PICTURE))
        cf_hash_set_add(&expected, cf_picture_role(FLAC__STREAM_METADATA_PICTURE_TYPE_FRONT_COVER));
    cf_list_missing(&output->blocks, &expected, own);

    cf_blocks_clear(&wanted);
    bool had_memory = cf_hash_set_clear(&found);
    return cf_hash_set_clear(&expected) && had_memory ? status : FAIL_MEMORY(job->error);
}

/*
 * Whether an output has its input's chunks depends on the options that made it. Unless the settings
 * demand the chunks, the input's header is read again in the way that the output was made. Stored
 * chunks are then compared, and an output with none is complete if its tags say all that the chunks
 * do.
 */
cuflac_status cf_compare_metadata(struct job *job, const struct input_info *output,
                                  char lacking[MAX_LOSSES_SIZE], char own[MAX_LOSSES_SIZE])
{
    const struct input_info *input = job->input.info;
    bool has_chunks = has_foreign_metadata(output);
    *lacking = *own = '\0';
    if (!is_flac(output) || has_chunks == has_foreign_metadata(input) || is_flac(input) ||
        is_cut_from_image(job->entry) || !job->target->facts.is_named)
        return compare_with(job, input, output, lacking, own);
    if (!has_chunks && job->settings->foreign_metadata != CUFLAC_FOREIGN_DROP) {
        cf_text_list(lacking, MAX_LOSSES_SIZE, "the foreign metadata");
        return compare_with(job, input, output, lacking, own);
    }

    struct input_file again = cf_entry_input(job->entry, job->settings, job->runner->cancelled);
    again.options.foreign = has_chunks ? FOREIGN_KEEP_IF_PRESENT : FOREIGN_DROP;
    cuflac_status status = cf_input_file_open(&again, job->error);
    if (status == CUFLAC_OK && !has_chunks)
        list_unread(again.info, lacking);
    if (status == CUFLAC_OK)
        status = compare_with(job, again.info, output, lacking, own);
    cf_input_file_close(&again);
    return status;
}

cuflac_status cf_digest_wanted_metadata(struct job *job, uint64_t *digest)
{
    struct blocks wanted = {0};
    cuflac_status status = gather_encoded(job, job->input.info, &wanted);
    *digest = cf_digest_blocks(&wanted);
    cf_blocks_clear(&wanted);
    return status;
}
