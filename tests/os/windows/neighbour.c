/*
 * Another Windows program, beside cuflac.exe:
 *   read|write FILE     has the file open as most programs do, and says so, until its input ends
 *   feed FILE LINE      runs a command line, as a ripper does, with the file in a pipe as its input
 *   record FILE LINE    the same, but the pipe stays open. It makes the file "fed" at that point
 *   stall FILE LINE     the pipe is the command's output instead, and only its first byte is read
 * The last three print the command's exit status, which Linux would cut to 8 bits, in "status".
 */
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <stdio.h>

static int hold(const wchar_t *path, DWORD access)
{
    if (CreateFileW(path, access, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL) ==
        INVALID_HANDLE_VALUE)
        return 1;
    puts("open");
    fflush(stdout);
    return getchar() != EOF;
}

static BOOL WINAPI outlast(DWORD event)
{
    return event == CTRL_C_EVENT;
}

static void feed(const wchar_t *path, HANDLE pipe)
{
    char bytes[5000];
    DWORD count;
    FILE *file = _wfopen(path, L"rb");
    while ((count = (DWORD)fread(bytes, 1, sizeof bytes, file)) > 0 &&
           WriteFile(pipe, bytes, count, &count, NULL))
        WriteFile(pipe, bytes, 0, &count, NULL); /* which is not the end */
    fclose(file);
}

static int note(const char *path, DWORD number)
{
    FILE *file = fopen(path, "w");
    fprintf(file, "%lx", number);
    return fclose(file);
}

int wmain(int count, wchar_t **words)
{
    if (count == 3)
        return hold(words[2], wcscmp(words[1], L"read") == 0 ? GENERIC_READ : GENERIC_WRITE);

    HANDLE from, to;
    BOOL stalls = wcscmp(words[1], L"stall") == 0;
    CreatePipe(&from, &to, NULL, 0);
    SetHandleInformation(stalls ? to : from, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    STARTUPINFOW start = {.cb = sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = stalls ? NULL : from,
                          .hStdOutput = stalls ? to : GetStdHandle(STD_OUTPUT_HANDLE),
                          .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION child;
    SetConsoleCtrlHandler(outlast, TRUE);
    if (!CreateProcessW(NULL, words[3], NULL, NULL, TRUE, 0, NULL, NULL, &start, &child))
        return 1;
    CloseHandle(stalls ? to : from);

    DWORD status;
    if (stalls)
        ReadFile(from, &(char){0}, 1, &status, NULL);
    else
        feed(words[2], to);
    if (wcscmp(words[1], L"feed") == 0)
        CloseHandle(to);
    else
        note("fed", 0);
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    return note("status", status);
}
