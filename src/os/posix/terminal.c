/* The terminal and the locale on POSIX. */
#include "os/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

enum {
    DEFAULT_COLUMNS = 80
};

int cf_terminal_columns(file_handle file)
{
    const char *kind = getenv("TERM");
    if (!cf_file_is_terminal(file) || (kind && strcmp(kind, "dumb") == 0))
        return 0;
    struct winsize size;
    return ioctl(file, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : DEFAULT_COLUMNS;
}

void cf_terminal_erase_line(FILE *terminal)
{
    fputs("\r\033[K", terminal);
}

void cf_put_character(FILE *stream, const char *bytes, size_t size)
{
    fwrite(bytes, 1, size, stream);
}

/* The process itself stays in the C locale. */
struct charset cf_locale_charset(void)
{
    struct charset charset = {"UTF-8"};
    locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);
    if (locale) {
        snprintf(charset.name, sizeof charset.name, "%s", nl_langinfo_l(CODESET, locale));
        freelocale(locale);
    }
    return charset;
}
