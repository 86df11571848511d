// The only code that uses ncurses.
#include "terminal.h"

#include <curses.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>
#include <wchar.h>

#include "gpuperf/clock.h"
#include "gpuperf/memory.h"
#include "gpuperf/text.h"

#define NARROWEST 20
#define ESCAPE_DELAY_MS 50
// A signal may come just before a wait begins.
#define LONGEST_WAIT_MS 200

enum {
    GREEN_PAIR = 1,
    RED_PAIR,
};

// The first three end the viewing. ncurses takes the others.
static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGWINCH};
#define ENDING_SIGNALS 3

struct gp_terminal {
    SCREEN *screen;
    FILE *input;
    FILE *output;
    bool has_colour;
    struct sigaction former_actions[GP_COUNT_OF(signals)];
};

static volatile sig_atomic_t is_asked_to_end;

static void note_signal(int number) {
    (void)number;
    is_asked_to_end = true;
}

static void take_signals(struct gp_terminal *terminal) {
    for (size_t i = 0; i < GP_COUNT_OF(signals); i++) {
        sigaction(signals[i], NULL, &terminal->former_actions[i]);
        if (i < ENDING_SIGNALS && terminal->former_actions[i].sa_handler != SIG_IGN) {
            sigaction(signals[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
        }
    }
}

static bool is_described(const char *type, FILE *output) {
    int status;
    return type && setupterm(type, fileno(output), &status) == OK && del_curterm(cur_term) == OK;
}

// Containers often lack the terminal's description, or all of them. ncurses also takes a compiled
// one in place of a folder, and the program that we may run must not inherit that.
static SCREEN *start_with_own_description(const struct gp_terminal *terminal) {
    const char *folder = getenv("TERMINFO");
    char *former = folder ? gp_format("%s", folder) : NULL;
    setenv("TERMINFO", GP_TERMINFO, true);
    SCREEN *screen = newterm("gpuperf", terminal->output, terminal->input);
    if (former) {
        setenv("TERMINFO", former, true);
    } else {
        unsetenv("TERMINFO");
    }
    free(former);
    return screen;
}

// Until it has been suspended once, ncurses writes at every move of the cursor, and frames tear.
static void buffer_frames(void) {
    endwin();
    doupdate();
}

static void set_modes(struct gp_terminal *terminal, FILE *stream) {
    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    terminal->has_colour = gp_listing_for(stream, GP_FORMAT_TABLE, 0).has_colour && has_colors() &&
                           start_color() == OK && use_default_colors() == OK;
    if (terminal->has_colour) {
        init_pair(GREEN_PAIR, COLOR_GREEN, -1);
        init_pair(RED_PAIR, COLOR_RED, -1);
    }
}

// It has descriptors of its own, since the standard ones may be a trace's or a command's.
struct gp_terminal *gp_terminal_open(FILE *stream) {
    const char *type = getenv("TERM");
    FILE *input = isatty(fileno(stream)) && !(type && strcmp(type, "dumb") == 0)
                      ? fopen("/dev/tty", "re")
                      : NULL;
    if (!input) {
        return NULL;
    }
    struct gp_terminal *terminal = gp_allocate(1, sizeof *terminal);
    terminal->input = input;
    terminal->output = fdopen(fcntl(fileno(stream), F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
    take_signals(terminal);
    if (!setlocale(LC_CTYPE, "C.UTF-8")) {
        setlocale(LC_CTYPE, "");
    }
    // LINES and COLUMNS would hold the size fixed.
    use_env(false);
    use_tioctl(true);
    if (terminal->output) {
        terminal->screen = is_described(type, terminal->output)
                               ? newterm(type, terminal->output, input)
                               : start_with_own_description(terminal);
    }
    if (!terminal->screen) {
        gp_terminal_close(terminal);
        return NULL;
    }
    buffer_frames();
    set_modes(terminal, stream);
    return terminal;
}

void gp_terminal_close(struct gp_terminal *terminal) {
    if (!terminal) {
        return;
    }
    if (terminal->screen) {
        endwin();
    }
    for (size_t i = 0; i < GP_COUNT_OF(signals); i++) {
        sigaction(signals[i], &terminal->former_actions[i], NULL);
    }
    if (terminal->screen) {
        delscreen(terminal->screen);
    }
    if (terminal->output) {
        fclose(terminal->output);
    }
    fclose(terminal->input);
    free(terminal);
}

struct gp_listing gp_terminal_begin(struct gp_terminal *terminal,
                                    const struct gp_listing *listing) {
    (void)terminal;
    struct gp_listing model = *listing;
    model.width = GP_MAX(getmaxx(stdscr), NARROWEST);
    model.height = getmaxy(stdscr);
    model.has_colour = true;
    model.has_unicode &= MB_CUR_MAX > 1;
    werase(stdscr);
    return model;
}

// Reads one code such as "\033[1;31m", and moves past it.
static attr_t read_style(const struct gp_terminal *terminal, const char **text, attr_t style) {
    char *end = (char *)*text + 1;
    do {
        long code = strtol(end + 1, &end, 10);
        style = code == 0 ? A_NORMAL : style;
        style |= code == 1 ? A_BOLD : code == 2 ? A_DIM : code == 7 ? A_REVERSE : 0;
        if (terminal->has_colour && (code == 31 || code == 32)) {
            style |= COLOR_PAIR(code == 31 ? RED_PAIR : GREEN_PAIR);
        }
    } while (*end == ';');
    *text = end + (*end != '\0');
    return style;
}

void gp_terminal_put(struct gp_terminal *terminal, int line, const char *text, bool is_chosen) {
    attr_t style = A_NORMAL;
    int room = getmaxx(stdscr);
    if (wmove(stdscr, line, 0) == ERR) {
        return;
    }
    wclrtoeol(stdscr);
    for (const char *end = text + strlen(text); text < end && room > 0;) {
        if (*text == '\033') {
            style = read_style(terminal, &text, style);
            continue;
        }
        uint32_t code_point = '?';
        size_t size = gp_utf8_decode(text, end - text, &code_point);
        text += GP_MAX(size, 1);
        wchar_t character = wcwidth((wchar_t)code_point) < 0 ? L'?' : (wchar_t)code_point;
        room -= wcwidth(character);
        wattrset(stdscr, style);
        waddnwstr(stdscr, &character, room >= 0);
    }
    wattrset(stdscr, A_NORMAL);
    if (is_chosen) {
        mvwchgat(stdscr, line, 0, -1, A_REVERSE, 0, NULL);
    }
}

// Slow reading draws a progress bar where the cursor is, so that is left on the last line.
void gp_terminal_end(struct gp_terminal *terminal) {
    (void)terminal;
    wredrawln(stdscr, getmaxy(stdscr) - 1, 1);
    wmove(stdscr, getmaxy(stdscr) - 1, 0);
    wrefresh(stdscr);
}

static int translate(int key) {
    static const int keys[][2] = {
        {KEY_UP, GP_KEY_UP},         {KEY_DOWN, GP_KEY_DOWN},       {KEY_LEFT, GP_KEY_LEFT},
        {KEY_RIGHT, GP_KEY_RIGHT},   {KEY_PPAGE, GP_KEY_PAGE_UP},   {KEY_NPAGE, GP_KEY_PAGE_DOWN},
        {KEY_HOME, GP_KEY_HOME},     {KEY_END, GP_KEY_END},         {KEY_BTAB, GP_KEY_BACK_TAB},
        {KEY_RESIZE, GP_KEY_RESIZE}, {KEY_BACKSPACE, GP_KEY_ERASE}, {'\b', GP_KEY_ERASE},
        {KEY_ENTER, GP_KEY_ENTER},
    };
    for (size_t i = 0; i < GP_COUNT_OF(keys); i++) {
        if (keys[i][0] == key) {
            return keys[i][1];
        }
    }
    return key > 0 && key <= UINT8_MAX ? key : GP_KEY_NONE;
}

// SIGWINCH may go to another thread, so the terminal is asked. A change comes back as a key.
static void follow_size(const struct gp_terminal *terminal) {
    struct winsize size;
    if (ioctl(fileno(terminal->output), TIOCGWINSZ, &size) == 0 &&
        is_term_resized(size.ws_row, size.ws_col)) {
        resizeterm(size.ws_row, size.ws_col);
    }
}

int gp_terminal_key(struct gp_terminal *terminal, int64_t deadline_ns, int wake_fd) {
    struct pollfd fds[] = {{fileno(terminal->input), POLLIN, 0}, {wake_fd, POLLIN, 0}};
    while (!is_asked_to_end && !(fds[0].revents & ~POLLIN)) {
        follow_size(terminal);
        int key = translate(wgetch(stdscr));
        int64_t left_ms = (deadline_ns - gp_now_ns()) / GP_MILLISECOND;
        if (key != GP_KEY_NONE || left_ms < 0 || fds[1].revents) {
            return key;
        }
        poll(fds, GP_COUNT_OF(fds), (int)GP_MIN(left_ms + 1, LONGEST_WAIT_MS));
    }
    return GP_KEY_HANG_UP;
}
