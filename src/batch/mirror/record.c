/* Reads, indexes and writes the lines of a mirror's record. */
#include "batch/mirror/record.h"

#include "base/hash.h"
#include "base/names.h"
#include "batch/digest.h"
#include "os/folder.h"
#include "os/staged.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define TITLE "cuflac mirror record, version "

enum {
    RECORD_VERSION = 1,
    NUMBERS = sizeof(struct stamps) / sizeof(uint64_t),
    SUM_SIZE = 17, /* the checksum that starts a line, and a space */
    MAX_LINE_SIZE = (NUMBERS + 2) * SUM_SIZE + 2 * 3 * MAX_PATH_SIZE
};

/* ---- Finding lines ---- */

uint64_t cf_output_key(const char *output)
{
    uint64_t hash = HASH_START;
    for (; *output; output++) {
        /* Windows makes a new folder without the dots and spaces that end its name. */
        size_t dropped = HAS_DRIVE_LETTERS ? strspn(output, ". ") : 0;
        if (is_separator(output[dropped]))
            output += dropped;
        hash = hash_bytes(hash, *output == *SEPARATORS ? "/" : output, 1);
    }
    return hash;
}

uint64_t cf_source_key(const char *source)
{
    return hash_text(HASH_START, source);
}

uint64_t cf_product_key(const struct stamps *stamps)
{
    return hash_number(stamps->audio, stamps->recipe);
}

static struct line **bucket(const struct record *record, enum index index, uint64_t key)
{
    uint64_t mixed = key * UINT64_C(0x9E3779B97F4A7C15) >> 24;
    return &record->buckets[index * record->capacity + mixed % record->capacity];
}

void cf_record_index(struct record *record, struct line *line, enum index index, uint64_t key)
{
    line->keys[index] = key;
    line->next[index] = *bucket(record, index, key);
    *bucket(record, index, key) = line;
}

struct line *cf_record_find(const struct record *record, enum index index, uint64_t key,
                            const struct line *after)
{
    if (record->count == 0)
        return NULL;
    struct line *line = after ? after->next[index] : *bucket(record, index, key);
    while (line && line->keys[index] != key)
        line = line->next[index];
    return line;
}

/* ---- The text of a line ---- */

static char *put_path(char *to, const char *path, bool with_slashes)
{
    *to++ = '\t';
    for (const char *end = path + strnlen(path, MAX_PATH_SIZE); path < end; path++) {
        if ((uint8_t)*path < ' ' || *path == '%')
            to += snprintf(to, sizeof "%00", "%%%02x", (uint8_t)*path);
        else
            *to++ = (char)(with_slashes && is_separator(*path) ? '/' : *path);
    }
    return to;
}

/* Each line starts with its newline, so that a line which a crash has cut short spoils no other. */
static size_t format_line(const struct stamps *stamps, const char *output, const char *source,
                          char text[MAX_LINE_SIZE])
{
    uint64_t numbers[NUMBERS];
    memcpy(numbers, stamps, sizeof numbers);
    char *body = text + SUM_SIZE, *end = body;
    for (size_t i = 0; i < NUMBERS; i++)
        end += snprintf(end, SUM_SIZE + 1, " %" PRIx64, numbers[i]);
    end = put_path(put_path(end, output, true), source, false);
    snprintf(text, SUM_SIZE + 1, "\n%016" PRIx64, cf_digest_of(body, (size_t)(end - body)));
    *body = ' ';
    return (size_t)(end - text);
}

/* Ends the path that starts behind the tab at `*at`, and moves on to the next tab. */
static const char *take_path(char **at, const char *end)
{
    char *path = *at, *to = path, *from = path + (path < end);
    while (from < end && *from != '\t') {
        bool is_escape = *from == '%' && end - from > 2;
        *to++ = (char)(is_escape ? strtol((char[]){from[1], from[2], '\0'}, NULL, 16) : *from);
        from += is_escape ? 3 : 1;
    }
    *to = '\0';
    *at = from;
    return path;
}

static bool parse_line(char *text, const char *end, struct line *line)
{
    char *at;
    uint64_t sum = strtoull(text, &at, 16), numbers[NUMBERS];
    if (at >= end || sum != cf_digest_of(at, (size_t)(end - at)))
        return false;
    for (size_t i = 0; i < NUMBERS; i++)
        numbers[i] = strtoull(at, &at, 16);
    memcpy(&line->stamps, numbers, sizeof numbers);
    line->output = take_path(&at, end);
    line->source = take_path(&at, end);
    return true;
}

/* ---- Loading ---- */

/* A line replaces the earlier ones for its output, but only once that output has its name. */
static void add_line(struct record *record, struct line *line)
{
    uint64_t key = cf_output_key(line->output);
    struct line *before = cf_record_find(record, BY_OUTPUT, key, NULL);
    if (line->stamps.flags & LINE_CHECK_FAILED) {
        for (; before; before = before->earlier)
            before->stamps.state = before->stamps.output_state = 1;
        line->is_obsolete = true;
        return;
    }
    if (line->stamps.output_state == 0)
        line->earlier = before;
    for (; before && !line->earlier; before = before->earlier)
        before->is_obsolete = true;
    cf_record_index(record, line, BY_OUTPUT, key);
}

static cuflac_status parse(struct record *record, struct error *error)
{
    char *end = record->text + record->size;
    if (strncmp(record->text, TITLE, strlen(TITLE)) == 0 &&
        strtol(record->text + strlen(TITLE), NULL, 10) > RECORD_VERSION)
        return FAIL(error, CUFLAC_ERROR_INPUT, "%s was written by a later version of cuflac",
                    record->path);
    record->count = 0;
    record->capacity = 1;
    for (char *at = record->text; (at = memchr(at, '\n', (size_t)(end - at))); record->capacity++)
        *at = '\0';
    record->lines = calloc(record->capacity, sizeof *record->lines);
    record->buckets = calloc(INDEXES * record->capacity, sizeof(struct line *));
    if (!record->lines || !record->buckets)
        return FAIL_MEMORY(error);

    for (char *text = record->text, *line_end; text < end; text = line_end + 1) {
        line_end = text + strlen(text);
        if (record->count < record->capacity &&
            parse_line(text, line_end, &record->lines[record->count]))
            add_line(record, &record->lines[record->count++]);
    }
    for (struct line *line = record->lines; line < record->lines + record->count; line++) {
        if (line->is_obsolete)
            continue;
        cf_record_index(record, line, BY_SOURCE, cf_source_key(line->source));
        cf_record_index(record, line, BY_FILE, line->stamps.file);
    }
    return CUFLAC_OK;
}

static int read_text(struct record *record, file_handle file)
{
    struct file_info info;
    int failure = cf_file_info(file, &info);
    if (!failure && !(record->text = malloc((size_t)info.size + 1)))
        return ENOMEM;
    failure = failure ? failure
                      : cf_file_read_at(file, 0, record->text, (size_t)info.size, &record->size);
    if (!failure)
        record->text[record->size] = '\0';
    return failure;
}

cuflac_status cf_record_load(struct record *record, const char *folder, bool may_write,
                             struct error *error)
{
    *record = (struct record){.lock = MUTEX_INITIALIZER};
    struct file_info info;
    file_handle file = NO_FILE;
    int failure = cf_path_beside(folder, MIRROR_RECORD_NAME, record->path);
    failure = failure ? failure : cf_path_info(record->path, &info);
    if (failure == ENOENT)
        return CUFLAC_OK;
    if (!failure && (!may_write || cf_file_open_locked(record->path, &file) != 0))
        failure = cf_file_open(record->path, &file);
    failure = failure ? failure : read_text(record, file);
    cf_file_close(file);
    TRY(cf_check(error, failure, "cannot read %s", record->path));
    return parse(record, error);
}

void cf_record_clear(struct record *record)
{
    free(record->text);
    free(record->lines);
    free(record->buckets);
}

/* ---- Writing ---- */

static int write_title(file_handle file, uint64_t *size)
{
    char title[sizeof TITLE + 16];
    *size = (uint64_t)snprintf(title, sizeof title, TITLE "%d", RECORD_VERSION);
    return cf_file_write_at(file, 0, title, (size_t)*size);
}

static int append(const char *path, const struct stamps *stamps, const char *output,
                  const char *source)
{
    char text[MAX_LINE_SIZE];
    size_t size = format_line(stamps, output, source, text);
    file_handle file;
    struct file_info info;
    int failure = cf_file_open_locked(path, &file);
    failure = failure ? failure : cf_file_info(file, &info);
    if (!failure && info.size == 0)
        failure = write_title(file, &info.size);
    failure = failure ? failure : cf_file_write_at(file, info.size, text, size);
    int closed = cf_file_close(file);
    return failure ? failure : closed;
}

cuflac_status cf_record_append(struct record *record, const struct stamps *stamps,
                               const char *output, const char *source, struct error *error)
{
    cf_mutex_lock(&record->lock);
    int failure = append(record->path, stamps, output, source);
    record->has_grown = true;
    cf_mutex_unlock(&record->lock);
    return cf_check(error, failure, "cannot write %s", record->path);
}

/* A line that was written before its output stays, since another run may be about to name that. */
static bool is_needed(const char *record, const struct line *line)
{
    char path[MAX_PATH_SIZE];
    struct file_info info;
    return !line->is_obsolete &&
           (line->stamps.output_state == 0 || cf_path_beside(record, line->output, path) != 0 ||
            cf_link_info(path, &info) != ENOENT);
}

/*
 * The lines keep their order, and move only towards the start. So the file can be rewritten in
 * place: wherever that is cut off, each line is still in the new part or in the old.
 */
static void rewrite(const struct record *record, const char *path, file_handle file)
{
    size_t obsolete = 0;
    for (size_t i = 0; i < record->count; i++)
        obsolete += record->lines[i].is_obsolete;
    uint64_t size;
    if (3 * obsolete <= record->count || write_title(file, &size) != 0)
        return;
    for (const struct line *line = record->lines; line < record->lines + record->count; line++) {
        char text[MAX_LINE_SIZE];
        size_t length = is_needed(path, line)
                            ? format_line(&line->stamps, line->output, line->source, text)
                            : 0;
        if (cf_file_write_at(file, size, text, length) != 0)
            return;
        size += length;
    }
    cf_file_truncate(file, size);
}

void cf_record_compact(const struct record *record)
{
    struct record now = {0};
    struct error ignored;
    file_handle file = NO_FILE;
    if (record->has_grown && cf_file_open_locked(record->path, &file) == 0 &&
        read_text(&now, file) == 0 && parse(&now, &ignored) == CUFLAC_OK)
        rewrite(&now, record->path, file);
    cf_file_close(file);
    cf_record_clear(&now);
}

void cf_record_note_failed_check(const char *path)
{
    char file[MAX_PATH_SIZE], folder[MAX_PATH_SIZE], record[MAX_PATH_SIZE];
    struct file_info info;
    if (cf_path_resolve(path, file) != 0 || cf_path_beside(file, "", folder) != 0)
        return;
    for (; *folder; cut_last_folder(folder))
        if (!cf_path_beside(folder, MIRROR_RECORD_NAME, record) && !cf_path_info(record, &info))
            append(record, &(struct stamps){.flags = LINE_CHECK_FAILED}, file + strlen(folder), "");
}
