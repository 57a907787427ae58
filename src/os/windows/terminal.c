/* The console, whose code page and modes stay as the shell has set them. */
#include "os/terminal.h"

#include "os/windows/win32.h"

#include <io.h>

static int columns_of(HANDLE handle)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    return GetConsoleScreenBufferInfo(handle, &screen) ? screen.dwSize.X : 0;
}

static HANDLE handle_of_stream(FILE *stream)
{
    return (HANDLE)_get_osfhandle(_fileno(stream));
}

int cf_terminal_columns(file_handle file)
{
    return columns_of(handle_of(file));
}

void cf_terminal_erase_line(FILE *terminal)
{
    fprintf(terminal, "\r%*s\r", columns_of(handle_of_stream(terminal)) - 1, "");
}

void cf_put_character(FILE *stream, const char *bytes, size_t size)
{
    wchar_t wide[2];
    if (size > 1 && columns_of(handle_of_stream(stream)) > 0) {
        int count = MultiByteToWideChar(CP_UTF8, 0, bytes, (int)size, wide, 2);
        fflush(stream);
        WriteConsoleW(handle_of_stream(stream), wide, (DWORD)count, &(DWORD){0}, NULL);
    } else {
        fwrite(bytes, 1, size, stream);
    }
}

struct charset cf_locale_charset(void)
{
    struct charset charset;
    snprintf(charset.name, sizeof charset.name, "CP%u", GetACP());
    return charset;
}
