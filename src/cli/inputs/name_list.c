/* Splits a list into names, whatever its line ends, and past a byte order mark and blank lines. */
#include "cli/inputs/name_list.h"

#include "os/file.h"

#include <string.h>

const char *name_list_start(struct name_list *list, char *text, size_t size, bool null_separated)
{
    if (strncmp(text, "\xFF\xFE", 2) == 0 || strncmp(text, "\xFE\xFF", 2) == 0)
        return "the list is UTF-16; save it as UTF-8";
    if (!null_separated && memchr(text, '\0', size))
        return "the list has null bytes; add --null";
    size_t mark = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    *list = (struct name_list){text + mark, text + size, null_separated};
    return NULL;
}

/* Editors leave spaces at the ends of lines, but a file's name may really end in one. */
static void trim_stray_spaces(char *name)
{
    struct file_info file;
    for (size_t length = strlen(name);
         length > 0 && strchr(" \t", name[length - 1]) && cf_path_info(name, &file) != 0;)
        name[--length] = '\0';
}

const char *name_list_next(struct name_list *list)
{
    while (list->next < list->end) {
        char *name = list->next;
        size_t length = strcspn(name, list->null_separated ? "" : "\r\n");
        name[length] = '\0';
        list->next += length + 1;
        if (!list->null_separated)
            trim_stray_spaces(name);
        if (*name)
            return strcmp(name, "-") == 0 ? "./-" : name;
    }
    return NULL;
}
