/* Finds files under names that are only nearly theirs. */
#include "batch/plan/listing.h"

#include "base/array.h"
#include "base/hash.h"
#include "base/numbers.h"
#include "base/text.h"
#include "os/folder.h"

#include <errno.h>
#include <stdio.h>

#define ACCENTED UINT32_MAX

static struct listed describe(char *name)
{
    char stem[MAX_PATH_SIZE];
    snprintf(stem, sizeof stem, "%.*s", (int)(path_extension(name) - name), name);
    return (struct listed){name, cf_name_kind(name), cf_hash_ignoring_case(HASH_START, name),
                           cf_hash_ignoring_case(HASH_START, stem)};
}

static bool add_name(void *user, const char *path, enum file_kind kind)
{
    struct listing *listing = user;
    if (kind == FILE_PIPE || kind == FILE_DEVICE)
        return true;
    char *name = cf_text_copy(path_name(path), strlen(path_name(path)));
    if (name && APPEND(listing->items, listing->count, describe(name)))
        return true;
    free(name);
    listing->out_of_memory = true;
    return false;
}

void cf_listing_read(struct listing *listing, const char *path)
{
    cf_listing_clear(listing);
    listing->failure = cf_path_beside(path, "", listing->folder);
    if (!listing->failure)
        listing->failure =
            cf_folder_list(*listing->folder ? listing->folder : "./", add_name, listing);
}

void cf_listing_clear(struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free(listing->items[i].name);
    free(listing->items);
    listing->items = NULL;
    listing->count = 0;
}

static bool is_regular(const char *path)
{
    struct file_info file;
    return cf_path_info(path, &file) == 0 && file.kind == FILE_REGULAR;
}

static bool find_cover(const struct listing *listing, char path[MAX_PATH_SIZE])
{
    static const char *const stems[] = {"cover", "folder", "front"};
    for (size_t k = 0; k < sizeof stems / sizeof *stems; k++) {
        uint64_t hash = cf_hash_ignoring_case(HASH_START, stems[k]);
        for (size_t i = 0; i < listing->count; i++)
            if (listing->items[i].kind == NAME_PICTURE && listing->items[i].stem_hash == hash &&
                !cf_path_beside(listing->folder, listing->items[i].name, path) && is_regular(path))
                return true;
    }
    return false;
}

bool cf_listing_find_cover(struct listing *listing, char path[MAX_PATH_SIZE])
{
    const char *own_name = path_folder_name(listing->folder);
    bool found = find_cover(listing, path);
    if (found || !cf_name_is_disc(own_name))
        return found;
    struct listing album = {0};
    snprintf(path, MAX_PATH_SIZE, "%.*s", (int)(own_name - listing->folder), listing->folder);
    cf_listing_read(&album, path);
    found = find_cover(&album, path);
    listing->failure = listing->failure ? listing->failure : album.failure;
    listing->out_of_memory |= album.out_of_memory;
    cf_listing_clear(&album);
    return found;
}

/* The next character of a name, or 0 at `end`. A byte that starts none stands for itself. */
static uint32_t take_character(const char **name, const char *end)
{
    uint32_t code = 0;
    size_t length = *name < end ? cf_text_decode(*name, (size_t)(end - *name), &code) : 0;
    *name += length ? length : *name < end;
    return code < 0x80 ? (uint32_t)upper_case((char)code) : code;
}

/*
 * Takes a letter as macOS stores it, with its accents behind it. Korean syllables are put together
 * by arithmetic. For any other letter with accents this gives ACCENTED, since that takes a table.
 */
static uint32_t take_letter(const char **name, const char *end)
{
    uint32_t letter = take_character(name, end);
    for (const char *next = *name;; *name = next) {
        uint32_t mark = take_character(&next, end);
        if ((mark >= 0x300 && mark <= 0x36F) || mark == 0x3099 || mark == 0x309A)
            letter = ACCENTED;
        else if (letter >= 0x1100 && letter <= 0x1112 && mark >= 0x1161 && mark <= 0x1175)
            letter = 0xAC00 + ((letter - 0x1100) * 21 + mark - 0x1161) * 28;
        else if (letter >= 0xAC00 && letter <= 0xD7A3 && mark >= 0x11A8 && mark <= 0x11C2)
            letter += mark - 0x11A7;
        else
            return letter;
    }
}

/* Whether two names differ only in how their accents are stored, and perhaps in their extension. */
static bool is_spelt_alike(const char *a, const char *b, bool without_extension)
{
    const char *a_end = without_extension ? path_extension(a) : a + strlen(a);
    const char *b_end = without_extension ? path_extension(b) : b + strlen(b);
    while (a < a_end || b < b_end) {
        uint32_t first = take_letter(&a, a_end), second = take_letter(&b, b_end);
        if (first != second &&
            !(max_u64(first, second) == ACCENTED && min_u64(first, second) >= 0x80))
            return false;
    }
    return true;
}

/* The ways in which a name can fit, from the best. The last two are only for files. */
enum fit {
    FIT_EXACT,
    FIT_CASE,
    FIT_ACCENTS,
    FIT_STEM,
    FIT_STEM_ACCENTS
};

static bool fits(const struct listed *item, const struct listed *wanted, enum fit fit)
{
    if (fit >= FIT_STEM && item->kind < NAME_PCM)
        return false;
    return fit == FIT_EXACT  ? item->hash == wanted->hash && strcmp(item->name, wanted->name) == 0
           : fit == FIT_CASE ? item->hash == wanted->hash
           : fit == FIT_STEM ? item->stem_hash == wanted->stem_hash
                             : is_spelt_alike(item->name, wanted->name, fit > FIT_STEM);
}

/* Counts the names that fit best. */
static size_t match(const struct listing *listing, char *name, bool is_file,
                    char path[MAX_PATH_SIZE])
{
    struct listed wanted = describe(name);
    size_t count = 0;
    for (enum fit fit = 0; fit <= (is_file ? FIT_STEM_ACCENTS : FIT_ACCENTS) && count == 0; fit++)
        for (size_t i = 0; i < listing->count; i++)
            if (fits(&listing->items[i], &wanted, fit))
                count += cf_path_beside(listing->folder, listing->items[i].name, path) == 0;
    return count;
}

/*
 * Follows a relative path, and counts the files that fit. No listing has "..", "" or a drive's
 * letter, so the path cannot lead upwards.
 */
static size_t follow(const struct listing *listing, const char *name, struct listing *inner,
                     char path[MAX_PATH_SIZE])
{
    size_t count = 0;
    for (size_t length; (length = strcspn(name, "/\\")) < MAX_PATH_SIZE; name += length + 1) {
        char part[MAX_PATH_SIZE];
        snprintf(part, sizeof part, "%.*s", (int)length, name);
        if (name[length] && strcmp(part, ".") == 0)
            continue;
        count = match(listing, part, !name[length], path);
        if (count != 1 || !name[length] || strlen(path) + 2 > MAX_PATH_SIZE)
            break;
        memcpy(path + strlen(path), "/", 2);
        cf_listing_read(inner, path);
        listing = inner;
    }
    cf_listing_clear(inner);
    return count;
}

/* A symbolic link can still lead out of the folder. */
static bool is_within(const char *folder, const char *path)
{
    char top[MAX_PATH_SIZE], file[MAX_PATH_SIZE];
    return cf_path_resolve_folder(folder, top) == 0 && cf_path_resolve(path, file) == 0 &&
           strncmp(file, top, strlen(top)) == 0;
}

cuflac_status cf_listing_find_audio(const struct listing *listing, const char *name,
                                    char path[MAX_PATH_SIZE], struct error *error)
{
    /* A path may be that of the machine that ripped the disc. */
    const char *base = name + strlen(name);
    while (base > name && !strchr("/\\", base[-1]))
        base--;
    struct listing inner = {0};
    size_t count = follow(listing, name, &inner, path);
    if (inner.out_of_memory)
        return FAIL_MEMORY(error);
    if (inner.failure && inner.failure != ENOTDIR && inner.failure != ENOENT) {
        cf_error_set(error, CUFLAC_ERROR_INPUT, inner.failure,
                     "cannot read the folder of its FILE \"%s\"", name);
        return error->status;
    }
    if (count == 0 && base > name)
        count = follow(listing, base, &inner, path);
    if (count > 1)
        return FAIL(error, CUFLAC_ERROR_INPUT,
                    "several files fit its FILE \"%s\"; give the exact name there", name);
    if (count == 0 || !is_regular(path) || !is_within(listing->folder, path))
        return FAIL_SYSTEM(error, 0, "its FILE \"%s\" is not found within its folder", name);
    return CUFLAC_OK;
}
