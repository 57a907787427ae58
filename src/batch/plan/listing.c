/* Finds files under names that are only nearly theirs. */
#include "batch/plan/listing.h"

#include "base/array.h"
#include "base/hash.h"
#include "base/text.h"
#include "os/folder.h"

#include <errno.h>
#include <stdio.h>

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
    size_t length = cf_album_folder_length(listing->folder);
    bool found = find_cover(listing, path);
    if (found || !listing->folder[length])
        return found;
    struct listing album = {0};
    snprintf(path, MAX_PATH_SIZE, "%.*s", (int)length, listing->folder);
    cf_listing_read(&album, path);
    found = find_cover(&album, path);
    listing->failure = listing->failure ? listing->failure : album.failure;
    listing->out_of_memory |= album.out_of_memory;
    cf_listing_clear(&album);
    return found;
}

/* Counts the best matches: the very name, or in another case, or with another extension too. */
static size_t match(const struct listing *listing, char *name, bool is_file,
                    char path[MAX_PATH_SIZE])
{
    struct listed wanted = describe(name);
    size_t count = 0;
    for (int rank = 0; rank < (is_file ? 3 : 2) && count == 0; rank++)
        for (size_t i = 0; i < listing->count; i++) {
            const struct listed *item = &listing->items[i];
            if (rank == 2 ? item->stem_hash == wanted.stem_hash && item->kind >= NAME_PCM
                          : item->hash == wanted.hash && (rank == 1 || !strcmp(item->name, name)))
                count += cf_path_beside(listing->folder, item->name, path) == 0;
        }
    return count;
}

/* No listing has "..", "" or a drive's letter, so no name leads upwards. */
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

/* A symbolic link still might. */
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
