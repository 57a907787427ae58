/* The options that add tags, pictures and a cue sheet. */
#include "cli/options/options.h"

#include "base/text.h"
#include "cli/options/picture.h"
#include "os/terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FILE = 32 << 20, /* UTF-16 of this size might still fit in a metadata block */
    FRONT_COVER = 3
};

static bool check(struct command *command, cuflac_status status, const char *subject)
{
    return status == CUFLAC_OK || COMPLAIN(&command->console, "%s: %s%s", subject,
                                           cuflac_encoder_message(command->encoder),
                                           advice_for(cuflac_encoder_cause(command->encoder)));
}

bool option_charset(struct command *command, const struct option *option, const char *argument)
{
    (void)option;
    command->charset = argument;
    return check(command, cuflac_encoder_set_charset(command->encoder, argument), "--charset");
}

/* UTF-8, which the caller frees, or null after a complaint. Only a file follows --charset. */
static char *to_utf8(struct command *command, const char *subject, const char *text, size_t size,
                     bool is_file)
{
    struct charset locale = cf_locale_charset();
    const char *charset = is_file && command->charset ? command->charset
                          : command->no_utf8_convert  ? "UTF-8"
                                                      : locale.name;
    char *converted;
    struct error error;
    if (cf_text_load(text, size, charset, &converted, &error) != CUFLAC_OK)
        (void)COMPLAIN(&command->console, "%s: %s%s", subject, error.message,
                       is_file ? advice_for(error.cause) : "");
    return converted;
}

/* `argument` is NAME=... */
static bool add_tag(struct command *command, const char *argument, const char *text, size_t size,
                    bool is_file)
{
    /* Rippers pass every field, filled in or not, and count on flac to drop the empty ones. */
    if (size == 0)
        return true;
    char *value = to_utf8(command, argument, text, size, is_file);
    char *name = cf_text_copy(argument, strcspn(argument, "="));
    bool added = value && (name || COMPLAIN(&command->console, "out of memory")) &&
                 check(command, cuflac_encoder_add_tag(command->encoder, name, value), argument);
    free(value);
    free(name);
    return added;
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
    return value && add_tag(command, argument, value, strlen(value), false);
}

bool option_tag_file(struct command *command, const struct option *option, const char *argument)
{
    const char *path = after_name(command, option, argument);
    char *text;
    size_t size;
    if (!path || !command_read_file(command, path, MAX_FILE, &text, &size))
        return false;
    bool added = add_tag(command, argument, text, size, true);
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

    char *description =
        to_utf8(command, picture->path, picture->description, strlen(picture->description), false);
    cuflac_status status = cuflac_encoder_add_picture(
        command->encoder, (uint32_t)picture->type, picture->mime_type, description,
        (uint32_t)picture->width, (uint32_t)picture->height, (uint32_t)picture->depth,
        (uint32_t)picture->colors, is_link ? picture->path : image, size);
    bool added = description && check(command, status, picture->path);
    free(description);
    free(image);
    return added;
}

bool option_picture(struct command *command, const struct option *option, const char *argument)
{
    (void)option;
    struct picture_option picture = {.type = FRONT_COVER, .description = "", .path = argument};
    struct file_info file;
    if (!strchr(argument, '|') || cf_path_info(argument, &file) == 0)
        return add_picture(command, &picture);

    char *specification = cf_text_copy(argument, strlen(argument));
    const char *problem = specification ? parse_picture(specification, &picture) : strerror(ENOMEM);
    bool added = problem ? COMPLAIN(&command->console, "%s: %s", argument, problem)
                         : add_picture(command, &picture);
    free(specification);
    return added;
}
