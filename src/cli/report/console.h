/* Standard error: messages, and the progress bar below them. From any thread. */
#ifndef CUFLAC_CLI_REPORT_CONSOLE_H
#define CUFLAC_CLI_REPORT_CONSOLE_H

#include "os/thread.h"

#include <stdbool.h>

enum verbosity {
    SAY_ALL,
    SAY_PROBLEMS,
    SAY_NOTHING
};

struct console {
    int64_t verbosity;
    struct mutex lock; /* over standard error and the bar */
    bool bar_shown;
};

/* One line, escaped, if the verbosity allows a message of this kind. */
void console_say(struct console *console, enum verbosity kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Says what went wrong, and has the value false, for `return COMPLAIN(...)`. */
#define COMPLAIN(console, ...) (console_say(console, SAY_PROBLEMS, "cuflac: " __VA_ARGS__), false)

/* Text to put right behind the library's message. It is empty if there is no advice. */
const char *advice_for(cuflac_cause cause);

/* Whether a progress bar would be seen. */
bool console_has_bar(const struct console *console);

/* Draws `text`, after a bar if `fraction` is not negative. */
void console_draw_bar(struct console *console, double fraction, const char *text);
void console_clear_bar(struct console *console);

#endif
