/* Tags that have times in them: chapters and timed lyrics. */
#include "formats/tags/tags.h"

#include "base/array.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>

enum {
    MAX_CHAPTERS = 999, /* since their tags have three digits */
    MAX_LINE_GROWTH = 8 /* from the bytes of a line of lyrics and its time, to those in LRC */
};

#define MAX_MILLISECONDS 1e15

struct chapter {
    enum tag_kind kind;
    uint32_t id;
    double start; /* in seconds, or NaN while only the title is known */
    bool counts_samples;
    char *title;
};

void cf_tags_clear_chapters(struct tags *tags)
{
    while (tags->chapter_count > 0)
        free(tags->chapters[--tags->chapter_count].title);
    free(tags->chapters);
    tags->chapters = NULL;
}

/* Finds or adds the chapter. Null if there are too many. */
static cuflac_status find_chapter(struct tags *tags, enum tag_kind kind, uint32_t id,
                                  struct chapter **found)
{
    for (size_t i = 0; i < tags->chapter_count; i++) {
        *found = &tags->chapters[i];
        if ((*found)->kind == kind && (*found)->id == id)
            return CUFLAC_OK;
    }
    *found = NULL;
    if (tags->chapter_count + tags->chapters_published == MAX_CHAPTERS)
        cf_tags_note_lost(tags, "the chapters after the 999th");
    else if (APPEND(tags->chapters, tags->chapter_count, (struct chapter){kind, id, .start = NAN}))
        *found = &tags->chapters[tags->chapter_count - 1];
    else
        return FAIL_MEMORY(tags->error);
    return CUFLAC_OK;
}

cuflac_status cf_tags_place_chapter(struct tags *tags, enum tag_kind kind, uint32_t id,
                                    double start, bool counts_samples)
{
    struct chapter *chapter;
    TRY(find_chapter(tags, kind, id, &chapter));
    if (chapter) {
        chapter->start = start;
        chapter->counts_samples = counts_samples;
    }
    return CUFLAC_OK;
}

cuflac_status cf_tags_name_chapter(struct tags *tags, enum tag_kind kind, uint32_t id,
                                   struct view title, const char *declared)
{
    struct chapter *chapter;
    TRY(find_chapter(tags, kind, id, &chapter));
    return chapter && !chapter->title
               ? cf_tags_convert(tags, kind, "a chapter", title, declared, &chapter->title)
               : CUFLAC_OK;
}

static const char *title_of(const struct chapter *chapter)
{
    return chapter->title ? chapter->title : "";
}

/* By time, with the unplaced ones first. Of those that start together, the untitled come last. */
static int compare_chapters(const void *left, const void *right)
{
    const struct chapter *a = left, *b = right;
    return a->start != b->start ? (a->start < b->start ? -1 : 1) : strcmp(title_of(b), title_of(a));
}

cuflac_status cf_tags_publish_chapters(struct tags *tags)
{
    struct chapter *all = tags->chapters;
    for (size_t i = 0; i < tags->chapter_count; i++) {
        double start = all[i].start * 1000 / (all[i].counts_samples ? tags->info->format.rate : 1);
        all[i].start = start >= 0 && start < MAX_MILLISECONDS ? round(start) : -1;
    }
    if (all)
        qsort(all, tags->chapter_count, sizeof *all, compare_chapters);

    for (size_t i = 0; i < tags->chapter_count; i++) {
        const char *title = title_of(&all[i]);
        if (all[i].start < 0)
            cf_tags_note_lost(tags, "a marker's name that has no place");

        /* An editor may write each chapter twice, as a marker and in an ID3 tag. */
        bool repeats = i > 0 && all[i].start == all[i - 1].start &&
                       (!*title || strcmp(title, title_of(&all[i - 1])) == 0);
        if (all[i].start < 0 || repeats)
            continue;
        char name[32];
        uint64_t time = (uint64_t)all[i].start;
        snprintf(name, sizeof name, "CHAPTER%03u", ++tags->chapters_published);
        TRY(cf_tags_print(tags, TAGS_OTHER, name, "%02u:%02u:%06.3f", (unsigned)(time / 3600000),
                          (unsigned)(time / 60000 % 60), (double)(time % 60000) / 1000));
        snprintf(name, sizeof name, "CHAPTER%03uNAME", tags->chapters_published);
        TRY(cf_tags_add(tags, TAGS_OTHER, name, title));
    }
    cf_tags_clear_chapters(tags);
    return CUFLAC_OK;
}

cuflac_status cf_tags_add_timed_lyrics(struct tags *tags, enum tag_kind kind, struct view lines,
                                       const char *declared)
{
    static const char name[] = "SYNCEDLYRICS";
    size_t size = MAX_LINE_GROWTH * lines.size + 1, used = 0;
    char *lyrics = calloc(size, 1), *text;
    cuflac_status status = lyrics ? CUFLAC_OK : FAIL_MEMORY(tags->error);
    while (status == CUFLAC_OK && lines.size > sizeof(uint32_t)) {
        struct view bytes = view_take_string(&lines, cf_text_unit(declared));
        unsigned time = (unsigned)view_take_number(&lines, sizeof(uint32_t), kind != TAGS_ASF);
        status = cf_tags_convert(tags, kind, name, bytes, declared, &text);
        if (status == CUFLAC_OK) {
            used += (size_t)snprintf(lyrics + used, size - used, "%s[%02u:%02u.%03u]%s",
                                     used ? "\n" : "", time / 60000, time / 1000 % 60, time % 1000,
                                     text + strspn(text, "\r\n"));
            free(text);
        }
    }
    if (status == CUFLAC_OK)
        status = cf_tags_add(tags, kind, name, lyrics);
    free(lyrics);
    return status;
}
