/* The options that add tags, pictures and a cue sheet. */
#include "cli/options/options.h"

#include "cli/options/picture.h"
#include "cli/report/text.h"
#include "os/terminal.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FILE = 32 << 20, /* UTF-16 of this size might still fit in a metadata block */
    FRONT_COVER = 3
};

static bool check(struct command *command, cuflac_status status, const char *subject)
{
    return status == CUFLAC_OK || COMPLAIN(&command->console, "%.300s: %s", subject,
                                           cuflac_encoder_message(command->encoder));
}

static bool open_converter(iconv_t *converter)
{
    char charset[64];
    return cf_locale_charset(charset, sizeof charset) &&
           (intptr_t)(*converter = iconv_open("UTF-8", charset)) != -1;
}

/*
 * Text in the locale's encoding as UTF-8, which the caller frees. Null if it needs no conversion or
 * is not valid there. In the C locale and in UTF-8, the library's own guess serves better.
 */
static char *from_locale(const struct command *command, const char *text, size_t size)
{
    iconv_t converter;
    if (command->no_utf8_convert || memchr(text, '\0', size) ||
        strncmp(text, "\xEF\xBB\xBF", 3) == 0 || !open_converter(&converter))
        return NULL;

    size_t room = 4 * size;
    char *converted = calloc(room + 1, 1), *to = converted, *from = (char *)text;
    if (converted && iconv(converter, &from, &size, &to, &room) == (size_t)-1) {
        free(converted);
        converted = NULL;
    }
    iconv_close(converter);
    return converted;
}

/* `argument` is NAME=..., and `text` has a null behind it. */
static bool add_tag(struct command *command, const char *argument, const char *text, size_t size)
{
    /* Rippers pass every field, filled in or not, and count on flac to drop the empty ones. */
    if (size == 0)
        return true;
    char *name = strndup(argument, strcspn(argument, "="));
    if (!name)
        return COMPLAIN(&command->console, "out of memory");
    char *converted = from_locale(command, text, size);
    cuflac_status status = cuflac_encoder_add_tag_from_text(
        command->encoder, name, converted ? converted : text, converted ? strlen(converted) : size);
    free(converted);
    free(name);
    return check(command, status, argument);
}

static const char *after_name(struct command *command, const struct option *option,
                              const char *argument)
{
    const char *equals = strchr(argument, '=');
    if (!equals)
        (void)COMPLAIN(&command->console, "--%s takes %s, not '%s'", option->name, option->argument,
                       argument);
    return equals ? equals + 1 : NULL;
}

bool option_tag(struct command *command, const struct option *option, const char *argument)
{
    const char *value = after_name(command, option, argument);
    if (value && command->no_utf8_convert && !text_is_utf8(value))
        return COMPLAIN(&command->console, "%s: the value is not valid UTF-8", argument);
    return value && add_tag(command, argument, value, strlen(value));
}

bool option_tag_file(struct command *command, const struct option *option, const char *argument)
{
    const char *path = after_name(command, option, argument);
    char *text;
    size_t size;
    if (!path || !command_read_file(command, path, MAX_FILE, &text, &size))
        return false;
    bool added = add_tag(command, argument, text, size);
    free(text);
    return added;
}

bool option_cue_sheet(struct command *command, const struct option *option, const char *argument)
{
    (void)option;
    char *text;
    size_t size;
    if (!command_read_file(command, argument, MAX_FILE, &text, &size))
        return false;
    command->has_cue_sheet = true;
    cuflac_status status = cuflac_encoder_set_cue_sheet(command->encoder, text, size);
    free(text);
    return check(command, status, argument);
}

static bool add_picture(struct command *command, const struct picture_option *picture)
{
    bool is_link = picture->mime_type && strcmp(picture->mime_type, "-->") == 0;
    char *image = NULL;
    size_t size = strlen(picture->path);
    if (!is_link && !command_read_file(command, picture->path, MAX_FILE, &image, &size))
        return false;

    char *description = from_locale(command, picture->description, strlen(picture->description));
    cuflac_status status = cuflac_encoder_add_picture(
        command->encoder, (uint32_t)picture->type, picture->mime_type,
        description ? description : picture->description, (uint32_t)picture->width,
        (uint32_t)picture->height, (uint32_t)picture->depth, (uint32_t)picture->colors,
        is_link ? picture->path : image, size);
    free(description);
    free(image);
    return check(command, status, picture->path);
}

bool option_picture(struct command *command, const struct option *option, const char *argument)
{
    (void)option;
    struct picture_option picture = {.type = FRONT_COVER, .description = "", .path = argument};
    struct file_info file;
    if (!strchr(argument, '|') || cf_path_info(argument, &file) == 0)
        return add_picture(command, &picture);

    char *specification = strdup(argument);
    const char *problem = specification ? parse_picture(specification, &picture) : strerror(ENOMEM);
    bool added = problem ? COMPLAIN(&command->console, "%.300s: %s", argument, problem)
                         : add_picture(command, &picture);
    free(specification);
    return added;
}
