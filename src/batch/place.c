/* Hashes the names and ids that lead to a file. */
#include "batch/place.h"

#include "os/folder.h"

uint64_t cf_hash_version(const struct file_info *file)
{
    uint64_t hash = hash_number(hash_number(HASH_START, file->kind), file->size);
    hash = hash_number(hash, (uint64_t)file->written.tv_sec);
    return hash_number(hash, (uint64_t)file->written.tv_nsec) | 1;
}

static struct address address_of_id(uint64_t hash, struct file_id id)
{
    hash = hash_id(hash, id);
    return (struct address){hash, hash};
}

static struct address extend(struct address start, const char *names)
{
    return (struct address){hash_text(start.exact, names),
                            cf_hash_ignoring_case(start.ignoring_case, names)};
}

/* A folder that cannot be resolved cannot be written to either, so its spelling does not matter. */
static void resolve_folder(const char *path, char folder[MAX_PATH_SIZE])
{
    if (cf_path_resolve_folder(path, folder) != 0)
        cf_path_beside(path, "", folder);
}

/* Cuts a resolved folder back to the part that exists. */
static struct file_id cut_to_existing(char folder[MAX_PATH_SIZE])
{
    struct file_info found;
    while (cf_path_info(folder, &found) != 0 && *folder)
        cut_last_folder(folder);
    return found.id;
}

static struct place place_of_folder(const char *path)
{
    char folder[MAX_PATH_SIZE], existing[MAX_PATH_SIZE];
    resolve_folder(path, folder);
    struct file_id id = cut_to_existing(strcpy(existing, folder));
    return (struct place){extend((struct address){HASH_START, HASH_START}, folder),
                          extend(address_of_id(HASH_START, id), folder + strlen(existing))};
}

static struct place cached_place_of_folder(const char *path, struct folder_cache *cache)
{
    size_t length = (size_t)(path_name(path) - path);
    if (!cache->path || path_name(cache->path) != cache->path + length ||
        memcmp(cache->path, path, length) != 0)
        cache->place = place_of_folder(path);
    cache->path = path;
    return cache->place;
}

struct place cf_place_of(const char *path, const struct file_info *file, bool is_link,
                         struct folder_cache *cache)
{
    char target[MAX_PATH_SIZE];
    bool is_regular = file->kind == FILE_REGULAR;
    bool follows = is_link && is_regular && cf_path_resolve(path, target) == 0;
    struct place folder = follows ? place_of_folder(target) : cached_place_of_folder(path, cache);
    const char *name = path_name(follows ? target : path);

    /* Each hard link is a place of its own. The version is added since some disks repeat ids. */
    return (struct place){extend(folder.by_name, name),
                          is_regular && file->names == 1
                              ? address_of_id(cf_hash_version(file), file->id)
                              : extend(folder.by_id, name)};
}

uint64_t cf_path_key(const char *path, struct folder_cache *cache)
{
    return hash_text(cached_place_of_folder(path, cache).by_name.exact, path_name(path));
}

bool cf_place_ignores_case(const char *path)
{
    char folder[MAX_PATH_SIZE];
    resolve_folder(path, folder);
    cut_to_existing(folder);
    return cf_shows_beside(folder, folder, true);
}

static bool have_like_names(const char *a, const char *b)
{
    return cf_hash_ignoring_case(HASH_START, path_name(a)) ==
           cf_hash_ignoring_case(HASH_START, path_name(b));
}

bool cf_is_one_name(const char *a, const char *b)
{
    /* A pool may put a new file on any of its disks, so both ways are tried. */
    bool in_other_case = strcmp(path_name(a), path_name(b)) != 0;
    return have_like_names(a, b) &&
           (cf_shows_beside(a, b, in_other_case) || cf_shows_beside(b, a, in_other_case));
}

bool cf_is_one_path(const char *a, const char *b)
{
    return strcmp(path_name(a), path_name(b)) == 0 &&
           place_of_folder(a).by_name.exact == place_of_folder(b).by_name.exact;
}

bool cf_is_one_file(const char *a, const struct file_info *a_file, const char *b,
                    const struct file_info *b_file)
{
    if (same_id(a_file->id, b_file->id) && same_version(a_file, b_file))
        return true;
    /* "-" is no name: it stands for one file as an input, and for another as an output. */
    if (path_is_standard(a) || path_is_standard(b))
        return false;
    /* Resolving is slow, so it is left out if both the sizes and the names differ. */
    if (a_file->size != b_file->size && !have_like_names(a, b))
        return false;
    struct address first = cf_place_of(a, a_file, true, &(struct folder_cache){0}).by_name;
    struct address second = cf_place_of(b, b_file, true, &(struct folder_cache){0}).by_name;
    return first.exact == second.exact ||
           (first.ignoring_case == second.ignoring_case && cf_place_ignores_case(b));
}
