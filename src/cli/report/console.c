/* Writes to standard error, one whole line at a time. */
#include "cli/report/console.h"

#include "cli/report/text.h"
#include "os/path.h"
#include "os/terminal.h"

#include <stdarg.h>
#include <string.h>

enum {
    MAX_LINE = MAX_PATH_SIZE + MAX_MESSAGE_SIZE, /* a message, behind the name of its file */
    MIN_BAR = 8,
    MAX_BAR = 40
};

/* Takes the lock, and the bar off the screen. */
static void enter(struct console *console)
{
    cf_mutex_lock(&console->lock);
    if (console->bar_shown)
        cf_terminal_erase_line(stderr);
    console->bar_shown = false;
}

static void leave(struct console *console)
{
    fflush(stderr);
    cf_mutex_unlock(&console->lock);
}

void console_clear_bar(struct console *console)
{
    enter(console);
    leave(console);
}

void console_say(struct console *console, enum verbosity kind, const char *format, ...)
{
    if (console->verbosity > kind)
        return;
    char line[MAX_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    enter(console);
    text_print(stderr, line);
    fputc('\n', stderr);
    leave(console);
}

bool console_has_bar(const struct console *console)
{
    return console->verbosity == SAY_ALL && cf_terminal_columns(STANDARD_ERROR) > 0;
}

void console_draw_bar(struct console *console, double fraction, const char *text)
{
    /* A line that wrapped could not be drawn over. */
    int room = cf_terminal_columns(STANDARD_ERROR) - 1;
    int width = room - (int)strlen(text) - (int)strlen("[] ");
    width = width < MAX_BAR ? width : MAX_BAR;

    cf_mutex_lock(&console->lock);
    cf_terminal_erase_line(stderr);
    if (fraction >= 0 && width >= MIN_BAR) {
        fputc('[', stderr);
        for (int i = 0; i < width; i++)
            fputc(i < (int)(fraction * width) ? '#' : '-', stderr);
        fputs("] ", stderr);
    }
    fprintf(stderr, "%.*s", room, text);
    console->bar_shown = true;
    leave(console);
}
