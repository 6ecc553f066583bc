#include "client/cli/screen.h"

#include <poll.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

// The alternate screen, with no cursor and no wrapping; and back.
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

Screen screen_enter(void) {
    Screen screen = {0};
    // These arrive in screen_wait, so that the terminal is always put back.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGQUIT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGWINCH);
    sigprocmask(SIG_BLOCK, &signals, &screen.mask);
    screen.signals = signalfd(-1, &signals, SFD_CLOEXEC);

    tcgetattr(STDIN_FILENO, &screen.settings);
    struct termios by_key = screen.settings;
    by_key.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    by_key.c_cc[VMIN] = 1;
    by_key.c_cc[VSUSP] = _POSIX_VDISABLE;
    tcsetattr(STDIN_FILENO, TCSANOW, &by_key);

    // A frame goes out in one write, so it does not flicker.
    static char frame[64 << 10];
    fflush(stdout);
    setvbuf(stdout, frame, _IOFBF, sizeof frame);
    fputs(ENTER, stdout);
    return screen;
}

void screen_leave(const Screen *screen) {
    tcsetattr(STDIN_FILENO, TCSANOW, &screen->settings);
    fputs(LEAVE, stdout);
    fflush(stdout);
    setvbuf(stdout, NULL, _IOLBF, 0);
    close(screen->signals);
    sigprocmask(SIG_SETMASK, &screen->mask, NULL);
}

void screen_clear(void) {
    fputs("\033[H\033[J", stdout);
}

bool screen_wait(const Screen *screen, int wait_ms) {
    fflush(stdout);
    struct pollfd inputs[] = {{screen->signals, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    if (poll(inputs, 2, wait_ms) <= 0) {
        return true;
    }
    if (inputs[0].revents != 0) {
        struct signalfd_siginfo signal;
        return read(screen->signals, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGWINCH;
    }
    char key;
    return read(STDIN_FILENO, &key, 1) == 1 && key != 'q';
}
