/* Finds the facts about a job's input and outputs, from their names and headers. */
#include "batch/job/steps.h"

#include "api/encoder.h"
#include "base/names.h"
#include "base/text.h"
#include "batch/place.h"

static bool input_may_go(const struct job *job)
{
    const struct facts *facts = &job->targets->facts;
    return !job->settings->compare &&
           (facts->output_is_input || (job->settings->delete_input && facts->is_named));
}

/*
 * Before a deletion, chunks are kept without being asked for. If that fails, the file is read
 * without them, and their loss is judged later.
 */
static cuflac_status open_reader(struct job *job)
{
    struct input_options *options = &job->input.options;
    bool keeps_unasked = options->foreign && !job->settings->foreign_metadata;
    if (keeps_unasked && cf_input_file_is_named(&job->input)) {
        cuflac_status status = cf_job_rewind(job);
        if (status != CUFLAC_ERROR_INPUT)
            return status;
    }
    if (keeps_unasked)
        options->foreign = FOREIGN_DROP;
    return cf_job_rewind(job);
}

static cuflac_status open_input(struct job *job)
{
    const struct file_settings *settings = job->settings;
    struct input_file *input = &job->input;
    TRY(cf_input_file_open_bytes(input, job->error));
    cf_job_note_input(job);
    if (job->entry->is_copy)
        return CUFLAC_OK;
    if (cf_writes_files(settings))
        input->options.spooler = (struct spooler){cf_open_spool, job};
    TRY(open_reader(job));
    bool must_be_flac = settings->operation == CUFLAC_OPERATION_TEST
                            ? cf_name_kind(path_name(input->path)) == NAME_FLAC
                            : settings->operation != CUFLAC_OPERATION_ENCODE;
    if (must_be_flac && !is_flac(input->info))
        return FAIL(job->error, CUFLAC_ERROR_INPUT, "not a FLAC file");
    return CUFLAC_OK;
}

static cuflac_status look_at_input(struct job *job)
{
    struct input_file *input = &job->input;
    const struct track *track = job->entry->track;
    struct facts *facts = &job->target->facts;
    job->target->input = input->origin.found;
    job->target->foreign = input->options.foreign;
    facts->has_looked = true;
    facts->is_file = input->origin.found.kind == FILE_REGULAR;
    facts->is_named = cf_input_file_is_named(input);
    if (job->entry->is_copy)
        return CUFLAC_OK;
    facts->is_flac = is_flac(input->info);
    facts->is_ogg = input->info->container == CONTAINER_OGG_FLAC;
    facts->shares_track = track && track->reason_to_keep && !track->has_data;
    facts->loses_audio = track ? track->reason_to_keep : cf_why_partial(job->settings);
    TRY(cf_input_file_resolve(input, job->range, job->error));
    job->target->first = input->first;
    cf_job_note_input(job);
    return CUFLAC_OK;
}

/* ---- The output ---- */

static bool is_input(const struct job *job, const struct output *output)
{
    const struct input_file *input = &job->input;
    if (job->settings->operation == CUFLAC_OPERATION_RECOMPRESS)
        return true;
    if (output->found.kind != FILE_REGULAR || input->origin.found.kind != FILE_REGULAR ||
        !cf_is_one_file(input->path, &input->origin.found, output->path, &output->found))
        return false;
    /* A mirror's copies may have been made into hard links, to save room. */
    return !job->settings->mirror || input->origin.found.names == 1 ||
           cf_is_one_path(input->path, output->path);
}

static bool same_tag(const struct blocks *a, const struct blocks *b, const char *name)
{
    const char *first = cf_blocks_tag(a, name), *second = cf_blocks_tag(b, name);
    return strcmp(first ? first : "", second ? second : "") == 0;
}

/*
 * Whether there is a sign that an existing track came from this disc. A track has its image's time,
 * so one with that time was cut from it if the sheet has been corrected since. A new rip has
 * another time, but it lies beside the old tracks and gives them the same lengths. That sign is too
 * weak where images are deleted, since the old track may then be the only copy.
 */
static bool seems_of_this_disc(const struct job *job, const struct input_info *track)
{
    const struct target *target = job->target;
    struct file_info sheet;
    char beside[MAX_PATH_SIZE];
    if (same_time(target->found.written, target->input.written))
        return cf_path_info(job->entry->track->sheet, &sheet) == 0 &&
               is_later(sheet.changed, target->found.changed);
    return !job->settings->delete_input && track->samples == target->result.figures.samples &&
           cf_path_beside(job->entry->input, path_name(job->entry->output), beside) == 0 &&
           cf_is_one_path(beside, job->entry->output);
}

/*
 * Tracks are named by their numbers and titles, so two discs can give the same names, and a track
 * does not say which image it came from. A mirror has its record for that.
 */
static cuflac_status look_for_other_track(struct job *job, const struct input_info *track)
{
    struct blocks ours = {0};
    cuflac_status status = cf_inherited_blocks(job, job->input.info, &(struct warner){0}, &ours);
    job->target->facts.may_be_other_track =
        cf_blocks_tag(&track->blocks, "TRACKNUMBER") &&
        (job->entry->track->is_contested || !same_tag(&ours, &track->blocks, "ALBUM") ||
         !same_tag(&ours, &track->blocks, "DISCNUMBER") ||
         !(job->settings->mirror || seems_of_this_disc(job, track)));
    cf_blocks_clear(&ours);
    return status;
}

/* Reads the existing output's header. If that cannot be read, no facts come from it. */
static cuflac_status look_at_header(struct job *job)
{
    struct target *target = job->target;
    bool wants_gain = job->settings->replay_gain && !job->entry->is_copy;
    if (!wants_gain && !is_cut_from_image(job->entry))
        return CUFLAC_OK;
    struct input_file old;
    cuflac_status status = cf_open_output(job, target->output->path, &old);
    if (status == CUFLAC_OK && wants_gain)
        target->old_gain = cf_gain_tags(&old.info->blocks);
    if (status == CUFLAC_OK && is_cut_from_image(job->entry))
        status = look_for_other_track(job, old.info);
    cf_input_file_close(&old);
    return status == CUFLAC_ERROR_MEMORY ? status : CUFLAC_OK;
}

cuflac_status cf_look_at_output(struct job *job)
{
    struct target *target = job->target;
    struct facts *facts = &target->facts;
    struct input_file *input = &job->input;
    TRY(cf_output_examine(&target->output, output_path(job->entry), job->runner->cancelled,
                          job->error));
    struct output *output = target->output;
    if (is_file_output(output->kind) && cf_writes_files(job->settings))
        cf_staged_sweep(output->path);
    if (output->kind == OUTPUT_EXISTING && output->found.names > 1)
        cf_path_info(output->path, &output->found); /* the leftover may have been its second name */

    target->found = output->found;
    facts->output = output->kind;
    facts->output_is_input = is_input(job, output);
    facts->output_is_older = is_later(input->origin.found.written, output->found.written) ||
                             is_later(input->origin.found.changed, output->found.changed);
    if (facts->output_is_input) {
        /* One name for both: exfat-fuse crashes if a file is open under another spelling. */
        input->path = output->path =
            path_is_standard(input->path) ? output_path(job->entry) : input->path;
    }
    return output->kind == OUTPUT_EXISTING ? look_at_header(job) : CUFLAC_OK;
}

/* ---- A FLAC file that is encoded again ---- */

/* Whether the settings ask for more than a smaller file. A mirror's copy can be given a gain. */
static bool asks_for_changes(const struct job *job)
{
    cuflac_encoder *encoder = job->runner->encoder;
    const struct metadata *own = &encoder->metadata;
    const struct input_info *info = job->input.info;
    const struct block *padding = cf_blocks_find(&info->blocks, FLAC__METADATA_TYPE_PADDING);
    int64_t block_size = cf_encoder_setting(encoder, CUFLAC_BLOCK_SIZE);
    int64_t padding_size = cf_encoder_setting(encoder, CUFLAC_PADDING);
    bool is_fixed = info->min_block == info->max_block;

    return own->blocks.count > 0 || cf_job_request(job)->blocks.count > 0 || own->cue_sheet ||
           own->seek_points.count > 0 || (job->settings->replay_gain && !job->settings->mirror) ||
           cf_wants_cover(job) || info->lost_tags || info->lost_pictures ||
           (job->settings->ogg && info->container != CONTAINER_OGG_FLAC) ||
           (block_size != CUFLAC_AUTO && (!is_fixed || block_size != info->max_block)) ||
           (cf_encoder_setting(encoder, CUFLAC_BLOCKING) == CUFLAC_BLOCKING_FIXED && !is_fixed) ||
           (padding_size != CUFLAC_AUTO && padding_size != (padding ? padding->length : 0)) ||
           !cf_encoder_setting(encoder, CUFLAC_SEEK_TABLE) ||
           cf_encoder_setting(encoder, CUFLAC_LIMIT_MIN_BITRATE);
}

/* Whether the input lacks a length or an MD5 that the output has. */
static bool completes_header(const struct job *job)
{
    const struct input_info *info = job->input.info;
    uint64_t samples = job->input.position;
    return (!info->has_md5 && cf_encoder_setting(job->runner->encoder, CUFLAC_MD5)) ||
           (info->samples == 0 && samples > 0 && samples < UINT64_C(1) << 36);
}

/* Whether the input, as it is, could serve as the output. */
static bool could_serve(const struct job *job)
{
    const struct facts *facts = &job->target->facts;
    return facts->is_flac && !facts->is_track && cf_writes_flac(job->settings) &&
           (facts->output_is_input || (job->settings->mirror && is_file_output(facts->output) &&
                                       facts->is_ogg == job->settings->ogg));
}

static cuflac_status look_at_recompression(struct job *job)
{
    struct target *target = job->target;
    if (!could_serve(job))
        return CUFLAC_OK;
    target->facts.asks_for_changes = asks_for_changes(job);
    target->facts.is_no_smaller =
        target->is_made && target->output->size >= target->input.size && !completes_header(job);
    return CUFLAC_OK;
}

/* ---- All targets ---- */

cuflac_status cf_look_for_other_users(struct job *job)
{
    struct file_info file, name;
    if (!input_may_go(job))
        return CUFLAC_OK;
    TRY(cf_check(job->error, cf_file_info(job->input.origin.file, &file), "cannot read"));
    cf_link_info(job->input.path, &name);
    bool has_writer = cf_file_has_writer(job->input.origin.file);
    for (struct target *target = job->targets; target < job->targets + job->count; target++) {
        /* An output that was made while there was a writer is never proved, so this must last. */
        target->facts.has_writer |= has_writer;
        target->facts.has_hard_links = file.names > 1;
        target->facts.is_link = name.kind == FILE_LINK;
    }
    return CUFLAC_OK;
}

static cuflac_status look_at_content(struct job *job)
{
    TRY(cf_job_each(job, look_at_recompression));
    const struct facts *first = &job->targets->facts;
    if (!input_may_go(job) || (first->output_is_input && !could_serve(job)))
        return CUFLAC_OK;
    TRY(cf_find_losses(job));
    for (size_t i = 0; i < job->count; i++)
        job->targets[i].facts.loses_metadata = *job->losses;
    return CUFLAC_OK;
}

static void warn_of_sheet(struct job *job, const struct track *track)
{
    if (track->has_data)
        cf_warn(&job->warner, "the data track of its cue sheet is left out");
    if (job->settings->foreign_metadata == CUFLAC_FOREIGN_KEEP && !track->is_whole_file)
        cf_warn(&job->warner, "foreign metadata describes the whole audio, so no track keeps it");
}

cuflac_status cf_look(struct job *job)
{
    TRY(open_input(job));
    if (job->entry->track && !job->settings->compare)
        warn_of_sheet(job, job->entry->track);
    TRY(cf_job_each(job, look_at_input));
    if (job->settings->operation == CUFLAC_OPERATION_TEST)
        return CUFLAC_OK;
    TRY(cf_job_each(job, cf_look_at_output));
    TRY(cf_look_for_other_users(job));
    return look_at_content(job);
}

cuflac_status cf_look_again(struct job *job)
{
    if (job->runner->mirror && !job->settings->compare)
        TRY(cf_mirror_look_again(job));
    return look_at_content(job);
}
