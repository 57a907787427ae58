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
    double start; /* in seconds, or for a marker in samples. Negative while it is not known */
    const char *title;
    bool is_marker;
    uint32_t number; /* of a marker */
};

/* Null if there are too many. */
static struct chapter *add_chapter(struct tags *tags, struct chapter chapter)
{
    if (tags->chapter_count + tags->chapters_published == MAX_CHAPTERS)
        cf_tags_note_lost(tags, "the chapters after the 999th");
    else if (APPEND(tags->chapters, tags->chapter_count, chapter))
        return &tags->chapters[tags->chapter_count - 1];
    else
        (void)FAIL_MEMORY(&tags->error);
    return NULL;
}

void cf_tags_add_chapter(struct tags *tags, double seconds, const char *title)
{
    add_chapter(tags, (struct chapter){seconds, title, false, 0});
}

static struct chapter *find_marker(struct tags *tags, uint32_t number)
{
    for (size_t i = tags->chapter_count; i-- > 0;)
        if (tags->chapters[i].is_marker && tags->chapters[i].number == number)
            return &tags->chapters[i];
    return add_chapter(tags, (struct chapter){-1, "", true, number});
}

void cf_tags_place_marker(struct tags *tags, uint32_t number, double sample)
{
    /* A chapter's time is exact only to a millisecond. */
    cf_tags_note_quietly(tags, "the exact places of the markers");
    struct chapter *marker = find_marker(tags, number);
    if (marker && marker->start >= 0) /* some writers give all their markers one number */
        marker = add_chapter(tags, (struct chapter){-1, "", true, number});
    if (marker)
        marker->start = sample;
}

void cf_tags_name_marker(struct tags *tags, uint32_t number, const char *title)
{
    struct chapter *marker = find_marker(tags, number);
    if (marker && !*marker->title)
        marker->title = title;
}

/* By time. Of those that start together, the untitled come last. */
static int compare_chapters(const void *left, const void *right)
{
    const struct chapter *a = left, *b = right;
    return a->start != b->start ? (a->start < b->start ? -1 : 1) : strcmp(b->title, a->title);
}

static void add_fields(struct tags *tags, uint64_t milliseconds, const char *title)
{
    char name[32];
    snprintf(name, sizeof name, "CHAPTER%03u", ++tags->chapters_published);
    unsigned in_hour = (unsigned)(milliseconds % 3600000);
    cf_tags_print(tags, TAGS_OTHER, name, "%02u:%02u:%02u.%03u", (unsigned)(milliseconds / 3600000),
                  in_hour / 60000, in_hour / 1000 % 60, in_hour % 1000);
    snprintf(name, sizeof name, "CHAPTER%03uNAME", tags->chapters_published);
    cf_tags_add(tags, TAGS_OTHER, name, title);
}

void cf_tags_finish_chapters(struct tags *tags)
{
    struct chapter *all = tags->chapters;
    for (size_t i = 0; i < tags->chapter_count; i++) {
        double start = all[i].start * 1000 / (all[i].is_marker ? tags->info->format.rate : 1);
        all[i].start = start >= 0 && start < MAX_MILLISECONDS ? round(start) : -1;
    }
    if (all)
        qsort(all, tags->chapter_count, sizeof *all, compare_chapters);

    for (size_t i = 0; i < tags->chapter_count; i++) {
        /* An editor may write each chapter twice, as a marker and in an ID3 tag. */
        bool repeats = i > 0 && all[i].start == all[i - 1].start &&
                       (!*all[i].title || strcmp(all[i].title, all[i - 1].title) == 0);
        if (all[i].start < 0)
            cf_tags_note_lost(tags, "a marker's name that has no place");
        else if (!repeats)
            add_fields(tags, (uint64_t)all[i].start, all[i].title);
    }
    tags->chapter_count = 0;
}

void cf_tags_add_timed_lyrics(struct tags *tags, enum tag_kind kind, struct view lines,
                              const char *declared)
{
    static const char name[] = "SYNCEDLYRICS";
    size_t size = MAX_LINE_GROWTH * lines.size + 1, used = 0;
    char *lyrics = calloc(size, 1);
    if (!lyrics) {
        (void)FAIL_MEMORY(&tags->error);
        return;
    }
    while (lines.size > sizeof(uint32_t)) {
        struct view bytes = view_take_string(&lines, cf_text_unit(declared));
        const char *text = cf_tags_convert(tags, kind, name, bytes, declared);
        unsigned time = (unsigned)view_take_number(&lines, sizeof(uint32_t), kind != TAGS_ASF);
        used += (size_t)snprintf(lyrics + used, size - used, "%s[%02u:%02u.%03u]%s",
                                 used ? "\n" : "", time / 60000, time / 1000 % 60, time % 1000,
                                 text + strspn(text, "\r\n"));
    }
    cf_tags_add(tags, kind, name, lyrics);
    free(lyrics);
}
