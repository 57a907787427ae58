/* Writes to standard error. The stream's own lock keeps each line whole. */
#include "cli/report/console.h"

#include "cli/report/text.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    DEFAULT_COLUMNS = 80,
    MIN_BAR = 8,
    MAX_BAR = 40
};

#define ERASE_LINE "\r\033[K"

void console_clear_bar(struct console *console)
{
    flockfile(stderr);
    if (console->bar_shown) {
        fputs(ERASE_LINE, stderr);
        fflush(stderr);
    }
    console->bar_shown = false;
    funlockfile(stderr);
}

void console_say(struct console *console, enum verbosity kind, const char *format, ...)
{
    if (console->verbosity > kind)
        return;
    char line[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    flockfile(stderr);
    console_clear_bar(console);
    text_print(stderr, line);
    fputc('\n', stderr);
    fflush(stderr);
    funlockfile(stderr);
}

bool console_has_bar(const struct console *console)
{
    const char *terminal = getenv("TERM");
    return console->verbosity == SAY_ALL && isatty(STDERR_FILENO) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

void console_draw_bar(struct console *console, double fraction, const char *text)
{
    /* A line that wrapped could not be drawn over. */
    struct winsize size;
    bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    int room = (known ? size.ws_col : DEFAULT_COLUMNS) - 1;
    int width = room - (int)strlen(text) - (int)strlen("[] ");
    width = width < MAX_BAR ? width : MAX_BAR;

    flockfile(stderr);
    fputs(ERASE_LINE, stderr);
    if (fraction >= 0 && width >= MIN_BAR) {
        fputc('[', stderr);
        for (int i = 0; i < width; i++)
            fputc(i < (int)(fraction * width) ? '#' : '-', stderr);
        fputs("] ", stderr);
    }
    fprintf(stderr, "%.*s", room, text);
    fflush(stderr);
    console->bar_shown = true;
    funlockfile(stderr);
}
