/* Carries out one option: reads its argument, and puts the value where the table says. */
#include "cli/options/options.h"

#include "base/digits.h"

#include <inttypes.h>
#include <string.h>

static bool refuse_argument(struct command *command, const struct option *option,
                            const char *argument, const char *expected)
{
    return COMPLAIN(&command->console, "--%s takes %s, not '%s'", option->name, expected, argument);
}

/* The value of a word is its place among the choices. */
static bool parse_word(struct command *command, const struct option *option, const char *argument,
                       int64_t *value)
{
    const char *word = option->argument;
    for (*value = 0; *word; ++*value) {
        size_t length = strcspn(word, "|");
        if (length == strlen(argument) && strncmp(word, argument, length) == 0)
            return true;
        word += length + (word[length] == '|');
    }
    return refuse_argument(command, option, argument, option->argument);
}

static bool parse_value(struct command *command, const struct option *option, const char *argument,
                        int64_t *value)
{
    *value = option->value;
    if (!option->argument)
        return true;
    if (option->min == option->max)
        return parse_word(command, option, argument, value);
    const char *rest = argument;
    if (read_number(&rest, option->min, option->max, value) && *rest == '\0')
        return true;
    return COMPLAIN(&command->console,
                    "--%s takes a number from %" PRId64 " to %" PRId64 ", not '%s'", option->name,
                    option->min, option->max, argument);
}

static bool store(struct command *command, enum target target, size_t key, int64_t value)
{
    const char *problem = NULL;
    int32_t setting = (int32_t)key;
    if (target == TO_NUMBER)
        *(int64_t *)((char *)command + key) = value;
    else if (target == TO_CONTEXT && cuflac_context_set(command->context, setting, value))
        problem = cuflac_context_message(command->context);
    else if (target == TO_ENCODER && cuflac_encoder_set(command->encoder, setting, value))
        problem = cuflac_encoder_message(command->encoder);
    else if (target == TO_BATCH && cuflac_batch_set(command->batch, setting, value))
        problem = cuflac_batch_message(command->batch);
    return !problem || COMPLAIN(&command->console, "%s", problem);
}

bool option_apply(struct command *command, const struct option *option, const char *argument)
{
    int64_t value;
    command->raw_given |= option->raw;
    switch (option->target) {
    case TO_NOTHING:
        return true;
    case TO_TEXT:
        *(const char **)((char *)command + option->key) = argument;
        return *argument || option->key == offsetof(struct command, output_prefix) ||
               COMPLAIN(&command->console, "--%s is empty", option->name);
    case TO_HANDLER:
        return option->handle(command, option, argument);
    case TO_REFUSAL:
        return COMPLAIN(&command->console, "flac's option --%s is not supported: %s", option->name,
                        option->help);
    default:
        return parse_value(command, option, argument, &value) &&
               store(command, option->target, option->key, value);
    }
}

bool option_add_list(struct command *command, const struct option *option, const char *argument)
{
    (void)option;
    return strings_add(command, &command->lists, argument);
}

bool option_shard(struct command *command, const struct option *option, const char *argument)
{
    const char *rest = argument;
    if (read_number(&rest, 1, INT32_MAX, &command->shard) && *rest++ == '/' &&
        read_number(&rest, command->shard, INT32_MAX, &command->shards) && *rest == '\0')
        return true;
    return refuse_argument(command, option, argument, "K/N, with K from 1 to N");
}

bool option_operation(struct command *command, const struct option *option, const char *argument)
{
    (void)argument;
    int64_t before = command_batch_setting(command, CUFLAC_BATCH_OPERATION);
    if (before != CUFLAC_OPERATION_ENCODE &&
        (before == CUFLAC_OPERATION_RECOMPRESS) != (option->value == CUFLAC_OPERATION_RECOMPRESS))
        return COMPLAIN(&command->console, "--recompress cannot go with -t or -d");

    /* As in flac, -t with -d is a test. */
    return before == CUFLAC_OPERATION_TEST ||
           store(command, TO_BATCH, CUFLAC_BATCH_OPERATION, option->value);
}

bool option_precision(struct command *command, const struct option *option, const char *argument)
{
    const char *rest = argument;
    int64_t bits;
    if (!read_number(&rest, 0, 15, &bits) || *rest != '\0' || (bits > 0 && bits < 5))
        return refuse_argument(command, option, argument, "0, or a number from 5 to 15");
    return store(command, TO_ENCODER, CUFLAC_MAX_PRECISION, bits > 0 ? bits : CUFLAC_AUTO);
}

bool option_partitions(struct command *command, const struct option *option, const char *argument)
{
    const char *rest = argument;
    int64_t min = 0, max;
    bool valid = read_number(&rest, 0, 15, &max);
    if (valid && *rest == ',') {
        rest++;
        min = max;
        valid = read_number(&rest, min, 15, &max);
    }
    if (!valid || *rest != '\0')
        return refuse_argument(command, option, argument, "MAX or MIN,MAX, each from 0 to 15");
    return store(command, TO_ENCODER, CUFLAC_MIN_PARTITION_ORDER, min) &&
           store(command, TO_ENCODER, CUFLAC_MAX_PARTITION_ORDER, max);
}

bool option_seek_points(struct command *command, const struct option *option, const char *argument)
{
    (void)option;
    bool none = strcmp(argument, "-") == 0;
    if (!none && cuflac_encoder_add_seek_points(command->encoder, argument) != CUFLAC_OK)
        return COMPLAIN(&command->console, "%s", cuflac_encoder_message(command->encoder));
    return store(command, TO_ENCODER, CUFLAC_SEEK_TABLE, !none);
}
