/* Tells from sizes and times alone which outputs of a mirror need no closer look. */
#include "batch/mirror/mirror.h"

#include "api/encoder.h"
#include "api/encoder_settings.h"
#include "base/hash.h"
#include "batch/digest.h"
#include "batch/job/inventory.h"

#include <stdio.h>
#include <stdlib.h>

/* ---- The options ---- */

/* A setting at its default is left out, so a release that adds one outdates no mirror. */
static uint64_t hash_setting(uint64_t hash, const struct setting *row, int64_t value)
{
    return value == row->initial
               ? hash
               : hash +
                     hash_number(hash_number(HASH_START, (uint64_t)row->number), (uint64_t)value);
}

static uint64_t hash_encoding(cuflac_encoder *model)
{
    const struct metadata *own = &model->metadata;
    uint64_t hash = hash_text(HASH_START, own->cue_sheet ? own->cue_sheet : "");
    for (size_t i = 0; i < own->seek_points.count; i++) {
        const struct seek_request *point = &own->seek_points.items[i];
        hash = hash_number(hash_number(hash, point->kind), point->number);
        hash = hash_bytes(hash, &point->seconds, sizeof point->seconds);
    }
    for (const struct setting *row = cf_encoder_settings.rows; row->name; row++)
        if (row->min <= row->max && row->number != CUFLAC_VERIFY && row->number != CUFLAC_VERIFIER)
            hash = hash_setting(hash, row, cf_encoder_setting(model, row->number));
    return hash;
}

static uint64_t hash_options(const cuflac_batch *batch, uint64_t encoding)
{
    const struct file_settings *settings = &batch->settings;
    const int64_t values[] = {
        settings->replay_gain, settings->split,           settings->folder_cover,
        settings->input_tags,  settings->channel_map,     settings->foreign_metadata,
        settings->exact_float, settings->chained_streams,
    };
    uint64_t hash = hash_number(encoding, cf_digest_blocks(&batch->model->metadata.blocks));
    hash = hash_text(hash, settings->charset ? settings->charset : "");
    return hash_bytes(hash, values, sizeof values);
}

cuflac_status cf_mirror_open(cuflac_batch *batch, struct mirror **opened)
{
    const char *folder = batch->settings.mirror;
    struct mirror *mirror = *opened = calloc(1, sizeof *mirror);
    if (!mirror)
        return FAIL_MEMORY(&batch->error);
    if (snprintf(mirror->folder, MAX_PATH_SIZE, "%s%s", folder, cf_path_separator(folder)) >=
        MAX_PATH_SIZE)
        return cf_check(&batch->error, ENAMETOOLONG, "cannot use %s", folder);
    mirror->encoding = hash_encoding(batch->model);
    mirror->options = hash_options(batch, mirror->encoding);
    return cf_record_load(&mirror->record, mirror->folder, cf_writes_files(&batch->settings),
                          &batch->error);
}

void cf_mirror_free(struct mirror *mirror)
{
    if (!mirror)
        return;
    cf_record_clear(&mirror->record);
    cf_hash_set_clear(&mirror->ours);
    cf_hash_set_clear(&mirror->theirs);
    cf_list_clear(&mirror->orphans);
    free(mirror);
}

/* ---- Sizes and times ---- */

uint64_t cf_hash_state(const struct file_info *file)
{
    uint64_t hash = hash_number(cf_hash_version(file), (uint64_t)file->changed.tv_sec);
    return hash_number(hash, (uint64_t)file->changed.tv_nsec) | 1;
}

uint64_t cf_file_key(const struct file_info *file)
{
    return hash_number(cf_hash_version(file), file->id.number);
}

const char *cf_mirror_name(const struct mirror *mirror, const char *output)
{
    size_t length = strlen(mirror->folder);
    return strncmp(output, mirror->folder, length) == 0 ? output + length : output;
}

struct line *cf_mirror_line(const struct mirror *mirror, const char *output)
{
    return cf_record_find(&mirror->record, BY_OUTPUT, cf_output_key(cf_mirror_name(mirror, output)),
                          NULL);
}

static bool is_unchanged(const struct mirror *mirror, const struct line *line,
                         const struct file_info *source)
{
    return line->stamps.state == cf_hash_state(source) && line->stamps.options == mirror->options;
}

const struct line *cf_mirror_find_unchanged(const struct mirror *mirror,
                                            const struct file_info *file)
{
    const struct line *line = cf_record_find(&mirror->record, BY_FILE, cf_file_key(file), NULL);
    return line && is_unchanged(mirror, line, file) ? line : NULL;
}

static uint64_t hash_file(uint64_t hash, const char *path)
{
    struct file_info file;
    return path && cf_path_info(path, &file) == 0 ? hash_number(hash, cf_hash_state(&file)) : hash;
}

static void check_entry(cuflac_batch *batch, struct entry *entry, uint64_t source,
                        const struct file_info *input, const struct file_info *output)
{
    struct mirror *mirror = batch->mirror;
    const struct track *track = entry->track;
    uint64_t hash = hash_file(cf_hash_state(input), entry->cover);
    if (track)
        hash = hash_number(hash_file(hash_file(hash, track->sheet), track->continuation),
                           cf_digest_blocks(&track->blocks));
    if (entry->playlist.data)
        hash = hash_number(hash, cf_digest_of(entry->playlist.data, entry->playlist.size));
    entry->all_states = hash_number(hash, cf_digest_blocks(&batch->requests[entry->index].blocks));

    struct line *line = cf_mirror_line(mirror, entry->output);
    entry->is_current = line && is_unchanged(mirror, line, input) &&
                        line->stamps.output_state == cf_hash_state(output) &&
                        line->keys[BY_SOURCE] == source;
    for (; line && output->kind == FILE_REGULAR; line = line->earlier)
        line->is_present = true;
}

cuflac_status cf_mirror_check(cuflac_batch *batch, struct entry *entry, bool is_ours,
                              uint64_t source, const struct file_info *input,
                              const struct file_info *output)
{
    struct mirror *mirror = batch->mirror;
    if (is_ours)
        check_entry(batch, entry, source, input, output);
    else
        cf_hash_set_add(&mirror->theirs, cf_file_key(input));
    struct hash_set *sources = is_ours ? &mirror->ours : &mirror->theirs;
    cf_hash_set_add(sources, source);
    return sources->out_of_memory ? FAIL_MEMORY(&batch->error) : CUFLAC_OK;
}

/* With ReplayGain, each output depends on all members of its album. */
static void check_album(const struct mirror *mirror, struct entry *entries, size_t count,
                        bool shares_gain)
{
    uint64_t album = HASH_START;
    for (size_t i = 0; i < count && shares_gain; i++)
        if (is_album_member(&entries[i]))
            album = hash_number(album, entries[i].all_states);

    bool all_current = true;
    for (struct entry *entry = entries; entry < entries + count; entry++) {
        bool is_member = shares_gain && is_album_member(entry);
        entry->all_states = is_member ? album : entry->all_states;
        entry->is_current =
            entry->is_current && entry->output && !entry->clash &&
            cf_mirror_line(mirror, entry->output)->stamps.all_states == entry->all_states;
        all_current &= entry->is_current || !is_member;
    }
    for (size_t i = 0; i < count && !all_current; i++)
        entries[i].is_current &= !is_album_member(&entries[i]);
}

void cf_mirror_check_albums(cuflac_batch *batch)
{
    struct list *list = &batch->list;
    for (size_t first = 0, count; first < list->count; first += count) {
        count = cf_list_album_size(list, first);
        check_album(batch->mirror, &list->entries[first], count, batch->settings.replay_gain);
    }
}

enum whereabouts cf_mirror_whereabouts(const struct mirror *mirror, const struct line *line)
{
    uint64_t key = cf_source_key(line->source);
    if (cf_hash_set_has(&mirror->ours, key))
        return SOURCE_OURS;
    if (cf_hash_set_has(&mirror->theirs, key) ||
        cf_hash_set_has(&mirror->theirs, line->stamps.file))
        return SOURCE_THEIRS;
    struct file_info file;
    int failure = cf_link_info(line->source, &file);
    return failure == ENOENT || failure == ENOTDIR ? SOURCE_GONE : SOURCE_ELSEWHERE;
}
