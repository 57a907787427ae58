/* Rewrites a mirror's M3U playlists, so that they name the mirror's files and not their sources. */
#include "batch/plan/planner.h"

#include "base/array.h"
#include "base/numbers.h"
#include "base/text.h"
#include "batch/place.h"
#include "os/pipe.h"

#include <stdio.h>

enum {
    MAX_PLAYLIST_SIZE = 64 << 20 /* a larger one is copied as it is */
};

/* An input, with the entries that it gives. */
struct source_file {
    uint64_t key; /* first, since these are sorted by it */
    const struct entry *entries;
    size_t count;
};

struct rewriter {
    struct planner *planner;
    struct source_file *sources;
    size_t source_count;
    char *text; /* of the playlist in hand */
    size_t size;
};

static void index_sources(struct rewriter *rewriter, const struct list *list)
{
    struct folder_cache cache = {0};
    for (size_t i = 0, count; i < list->count; i += count) {
        const struct entry *entry = &list->entries[i];
        count = cf_list_job_size(list, i);
        if (entry->output && !entry->notice.message)
            rewriter->planner->out_of_memory |=
                !APPEND(rewriter->sources, rewriter->source_count,
                        (struct source_file){cf_path_key(entry->input, &cache), entry, count});
    }
}

static void put(struct rewriter *rewriter, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        rewriter->planner->out_of_memory |= !APPEND(rewriter->text, rewriter->size, text[i]);
}

/* The input that a line of a playlist names, with either kind of slash, or null. */
static const struct source_file *find_source(const struct rewriter *rewriter, const char *playlist,
                                             const char *line)
{
    char path[MAX_PATH_SIZE];
    bool is_absolute = is_separator(*line) || (HAS_DRIVE_LETTERS && *line && line[1] == ':');
    if (cf_path_beside(is_absolute ? "" : playlist, line, path) != 0)
        return NULL;
    for (char *at = path + strlen(path) - strlen(line); (at = strchr(at, '\\'));)
        *at = '/';
    uint64_t key = cf_path_key(path, &(struct folder_cache){0});
    return !rewriter->sources ? NULL
                              : bsearch(&key, rewriter->sources, rewriter->source_count,
                                        sizeof *rewriter->sources, compare_u64);
}

/* Both paths start with the mirror's folder. */
static void put_relative_path(struct rewriter *rewriter, const char *from, const char *to,
                              char separator)
{
    size_t common = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        common = is_separator(from[i]) ? i + 1 : common;
    for (from += common; *from; from++)
        if (is_separator(*from))
            put(rewriter, (char[]){'.', '.', separator}, 3);
    if (to[common] == '#' && (rewriter->size == 0 || rewriter->text[rewriter->size - 1] < ' '))
        put(rewriter, (char[]){'.', separator}, 2); /* or it would be a comment */
    for (to += common; *to; to++)
        put(rewriter, is_separator(*to) ? &separator : to, 1);
}

/* An older playlist is in a code page, which stays: only the end of the name changes. */
static bool put_in_own_encoding(struct rewriter *rewriter, const struct entry *playlist,
                                const char *line)
{
    const char *charset = rewriter->planner->settings->charset;
    char *name = NULL;
    const struct source_file *source =
        cf_text_load(line, strlen(line), charset ? charset : "CP1252", &name, &(struct error){0})
            ? NULL
            : find_source(rewriter, playlist->input, name);
    free(name);
    if (!source || source->entries->track)
        return false;
    const char *input = path_name(source->entries->input);
    const char *end = path_name(source->entries->output) + (path_extension(input) - input);
    put(rewriter, line, (size_t)(path_extension(line) - line));
    put(rewriter, end, strlen(end));
    return true;
}

/* An image becomes all its tracks. Comments, and lines that name no input, stay as they are. */
static void put_line(struct rewriter *rewriter, const struct entry *playlist, const char *line,
                     const char *line_end)
{
    bool is_name = *line && *line != '#';
    const struct source_file *source =
        is_name ? find_source(rewriter, playlist->input, line) : NULL;
    for (size_t i = 0; source && i < source->count; i++) {
        put(rewriter, line_end, i > 0 ? strlen(line_end) : 0);
        put_relative_path(rewriter, playlist->output, source->entries[i].output,
                          strchr(line, '\\') ? '\\' : '/');
    }
    if (!source && !(is_name && put_in_own_encoding(rewriter, playlist, line)))
        put(rewriter, line, strlen(line));
}

static void rewrite(struct rewriter *rewriter, struct entry *playlist, char *text)
{
    const char *line_end = strstr(text, "\r\n") ? "\r\n" : "\n";
    size_t mark = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    put(rewriter, text, mark);
    for (char *line = text + mark; *line;) {
        size_t length = strcspn(line, "\r\n");
        while (length > 0 && strchr(" \t", line[length - 1]))
            length--;
        char behind = line[length];
        line[length] = '\0';
        put_line(rewriter, playlist, line, line_end);
        line[length] = behind;
        size_t blank = strspn(line + length, " \t\r\n");
        put(rewriter, line + length, blank);
        line += length + blank;
    }
    const void *kept = cf_list_keep(rewriter->planner->list, rewriter->text, rewriter->size);
    rewriter->planner->out_of_memory |= !kept;
    playlist->playlist = (struct view){kept, rewriter->size};
}

void cf_rewrite_playlists(struct planner *planner)
{
    struct list *list = &planner->batch->list;
    struct rewriter rewriter = {.planner = planner};
    for (struct entry *entry = list->entries; entry < list->entries + list->count; entry++) {
        char *text;
        size_t size;
        /* One that cannot be read fails in its job. */
        if (!entry->is_copy || cf_name_kind(path_name(entry->input)) != NAME_PLAYLIST ||
            cf_read_all(entry->input, MAX_PLAYLIST_SIZE, &text, &size) != 0)
            continue;
        if (!rewriter.sources) {
            index_sources(&rewriter, list);
            index_sources(&rewriter, &planner->batch->reserved);
            if (rewriter.sources)
                qsort(rewriter.sources, rewriter.source_count, sizeof *rewriter.sources,
                      compare_u64);
        }
        rewriter.size = 0;
        if (size > 0 && strlen(text) == size)
            rewrite(&rewriter, entry, text);
        free(text);
    }
    free(rewriter.sources);
    free(rewriter.text);
}
