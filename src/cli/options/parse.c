/*
 * Splits the arguments into options and inputs as flac does. getopt cannot tell -10 from -1 -0, nor
 * suggest a name.
 */
#include "cli/options/options.h"

#include "base/digits.h"
#include "os/folder.h"

#include <string.h>

enum {
    MAX_NAME = 48 /* longer than any option's */
};

struct arguments {
    char **next, **end;
    bool is_second_pass; /* which applies the options that read text */
};

/* The edits between two names, where a swap of neighbours counts as one. */
static size_t distance(const char *a, size_t a_length, const char *b)
{
    size_t b_length = strlen(b), edits[MAX_NAME + 1][MAX_NAME + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                size_t gap = edits[i - 1][j] < edits[i][j - 1] ? edits[i - 1][j] : edits[i][j - 1];
                best = edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]);
                best = gap + 1 < best ? gap + 1 : best;
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] &&
                edits[i - 2][j - 2] + 1 < best)
                best = edits[i - 2][j - 2] + 1;
            edits[i][j] = best;
        }
    return edits[a_length][b_length];
}

static void suggest(struct command *command, const char *name, size_t length)
{
    const struct option *nearest = NULL;
    size_t least = length / 2 + 1;
    for (const struct option *option = options; length <= MAX_NAME && option->name; option++) {
        size_t edits = distance(name, length, option->name);
        if (edits < least && option->target != HEADING && option->target != TO_REFUSAL) {
            nearest = option;
            least = edits;
        }
    }
    if (nearest)
        (void)COMPLAIN(&command->console, "unknown option --%.*s; did you mean --%s?", (int)length,
                       name, nearest->name);
    else
        (void)COMPLAIN(&command->console, "unknown option --%.*s; see cuflac --help", (int)length,
                       name);
}

/* A name may be cut short while only one option starts that way. */
static bool find_long(struct command *command, const char *name, size_t length,
                      const struct option **found)
{
    const struct option *second = NULL;
    *found = NULL;
    for (const struct option *option = options; length > 0 && option->name; option++) {
        if (strncmp(option->name, name, length) != 0)
            continue;
        if (option->name[length] == '\0') {
            *found = option;
            return true;
        }
        if (!*found)
            *found = option;
        else if (!second)
            second = option;
    }
    if (second)
        return COMPLAIN(&command->console, "--%.*s is ambiguous; did you mean --%s or --%s?",
                        (int)length, name, (*found)->name, second->name);
    if (!*found)
        suggest(command, name, length);
    return *found != NULL;
}

/* `attached` is the argument if it came in the same word as the option, or null. */
static bool take(struct command *command, const struct option *option, const char *attached,
                 struct arguments *arguments)
{
    if (option->argument && !attached) {
        if (arguments->next == arguments->end)
            return COMPLAIN(&command->console, "--%s needs an argument: %s", option->name,
                            option->argument);
        attached = *arguments->next++;
    }
    if (!option->argument && attached && option->target != TO_REFUSAL)
        return COMPLAIN(&command->console, "--%s takes no argument", option->name);
    /* --no-utf8-convert affects only the options that follow it. */
    bool is_in_both =
        option->target == TO_NUMBER && option->key == offsetof(struct command, no_utf8_convert);
    return (option->reads_text != arguments->is_second_pass && !is_in_both) ||
           option_apply(command, option, attached);
}

static bool parse_long(struct command *command, const char *name, struct arguments *arguments)
{
    size_t length = strcspn(name, "=");
    const struct option *option;
    return find_long(command, name, length, &option) &&
           take(command, option, name[length] ? name + length + 1 : NULL, arguments);
}

static const struct option *find_short(const char *flags, size_t length)
{
    for (const struct option *option = options; option->name; option++)
        if (option->short_name && strlen(option->short_name) == length &&
            strncmp(option->short_name, flags, length) == 0)
            return option;
    return NULL;
}

/* A bundle such as "s8f". As in flac, "16" is two options, but "10" or "11" alone is one level. */
static bool parse_short(struct command *command, const char *flags, struct arguments *arguments)
{
    for (bool follows_digit = false; *flags; follows_digit = is_digit(flags[-1])) {
        bool is_pair = !follows_digit && strspn(flags, "0123456789") == 2;
        size_t length = is_pair && find_short(flags, 2) ? 2 : 1;
        const struct option *option = find_short(flags, length);
        if (!option)
            return COMPLAIN(&command->console, "unknown option -%c; see cuflac --help", *flags);
        command->wants_brief_help = *flags == 'h';
        flags += length;
        if (option->argument)
            return take(command, option, *flags ? flags : NULL, arguments);
        if (!take(command, option, NULL, arguments))
            return false;
    }
    return true;
}

static bool add_input(void *user, const char *path)
{
    struct command *command = user;
    return strings_add(command, &command->inputs, path);
}

static bool parse_all(struct command *command, struct arguments arguments)
{
    bool only_inputs = false, fine = true;
    command->no_utf8_convert = 0;
    while (fine && arguments.next < arguments.end && command->action != ACTION_HELP &&
           command->action != ACTION_VERSION) {
        const char *word = *arguments.next++;
        if (only_inputs || word[0] != '-' || word[1] == '\0')
            fine = arguments.is_second_pass || cf_expand_argument(word, add_input, command);
        else if (strcmp(word, "--") == 0)
            only_inputs = true;
        else if (word[1] == '-')
            fine = parse_long(command, word + 2, &arguments);
        else
            fine = parse_short(command, word + 1, &arguments);
    }
    return fine;
}

bool command_parse(struct command *command, int argc, char **argv)
{
    command->is_called_flac = argc > 0 && strcmp(path_name(argv[0]), "flac") == 0;
    return parse_all(command, (struct arguments){argv + 1, argv + argc, false}) &&
           parse_all(command, (struct arguments){argv + 1, argv + argc, true}) &&
           (command->action != ACTION_FILES || options_combine(command));
}
