#include "tools/console/terminal.h"

#include <locale.h>
#include <stdlib.h>
#include <term.h>
#include <unistd.h>

#include "base/sys.h"
#include "load/locations.h"
#include "tools/console/paint.h"
#include "util/output.h"

enum { ESCAPE_DELAY_MS = 50 };

static SCREEN *screen;

static const char *capability(const char *name)
{
    const char *value = tigetstr(name);
    return value == (const char *)-1 ? NULL : value;
}

/* With its brackets, even a paste of one letter is several keys at once, and so does nothing. */
static void bracket_pastes(bool on)
{
    const char *sequence = capability(on ? "BE" : "BD");
    fputs(sequence ? sequence : "", stdout);
    fflush(stdout);
}

static bool can_place_cursor(void)
{
    int error;
    if (setupterm(NULL, STDOUT_FILENO, &error) != OK)
        return false;
    bool can = capability("cup") != NULL;
    del_curterm(cur_term);
    return can;
}

bool terminal_open(void)
{
    static const char advice[] = "`agentguard watch --json` prints the events, one a line";
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
        say("the console needs a terminal (over SSH: ssh -t); %s", advice);
        return false;
    }
    setlocale(LC_CTYPE, "");
    unsetenv("LINES"); /* or they would outlast a resize */
    unsetenv("COLUMNS");
    screen = can_place_cursor() ? newterm(NULL, stdout, stdin) : NULL;
    if (!screen) {
        say("the console cannot draw with TERM=%s; try TERM=xterm, or %s",
            variable("TERM") ? variable("TERM") : "", advice);
        return false;
    }
    raw(); /* a suspended console would keep a run waiting, so Ctrl-Z does nothing */
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    leaveok(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    paint_begin(use_colour(stdout) && has_colors());
    bracket_pastes(true);
    flushinp();
    return true;
}

void terminal_close(void)
{
    flushinp();
    endwin();
    bracket_pastes(false);
    delscreen(screen);
}

struct typing terminal_read(void)
{
    struct typing typing = {0};
    for (int key; (key = getch()) != ERR;) {
        if (key == KEY_RESIZE)
            typing.resized = true;
        else if (key == KEY_INTERRUPT)
            typing.interrupted = true;
        else if (typing.count < COUNT(typing.keys))
            typing.keys[typing.count++] = key == KEY_ENTER ? '\n' : key;
        else
            typing.overflowed = true;
    }
    return typing;
}
