/* The table of options, from which the parser and --help both work. */
#ifndef CUFLAC_CLI_OPTIONS_OPTIONS_H
#define CUFLAC_CLI_OPTIONS_OPTIONS_H

#include "cli/command.h"

/* Where an option's value goes. */
enum target {
    TO_NOTHING, /* accepted, with no effect */
    TO_CONTEXT, /* the setting `key` of a handle */
    TO_ENCODER,
    TO_BATCH,
    TO_NUMBER, /* the field at offset `key` in the command */
    TO_TEXT,
    TO_HANDLER,
    TO_REFUSAL, /* one of flac's that is not supported; `help` says what to do instead */
    HEADING     /* no option, but a heading in --help */
};

struct option;
typedef bool option_handler(struct command *command, const struct option *option,
                            const char *argument);

struct option {
    const char *name;
    const char *short_name; /* one letter, or a level's digits; may be null */
    const char *argument;   /* its name in --help, or null; "a|b" lists words for 0, 1... */
    const char *help;       /* null for one that --help only names */
    enum target target;
    unsigned raw;    /* its RAW_ flag, if it has one */
    bool reads_text; /* so it is applied after the others, since --charset may come later */
    size_t key;
    int64_t value; /* what an option with no argument sets */
    int64_t min, max;
    option_handler *handle;
};

/* Ends with a null name. */
extern const struct option options[];

/* Carries an option out. */
bool option_apply(struct command *command, const struct option *option, const char *argument);

/* Called after the last option of a command that works on files. */
bool options_combine(struct command *command);

/* The brief help has only the options before the first heading, and fits one screen. */
void print_help(bool is_brief);
bool print_devices(struct command *command);

/* Describes the devices too, but last, since that would hide how long CUDA takes to start. */
bool print_benchmark(struct command *command);

option_handler option_add_list, option_shard, option_operation, option_precision, option_partitions,
    option_seek_points, option_charset, option_tag, option_tag_file, option_picture,
    option_cue_sheet;

#endif
