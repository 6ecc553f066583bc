// Takes over the whole terminal, for a display that is drawn again and again.
#ifndef ECSD_CLI_SCREEN_H
#define ECSD_CLI_SCREEN_H

#include <signal.h>
#include <stdbool.h>
#include <termios.h>

typedef struct Screen {
    struct termios settings; // to go back to
    sigset_t mask;           // likewise
    int signals;
} Screen;

Screen screen_enter(void);
void screen_leave(const Screen *screen);

// What is printed next replaces what is shown. Lines that are too long are cut.
void screen_clear(void);

// Shows what was printed, and waits for this long, a key or a change of size. Returns false if the
// user wants to leave.
bool screen_wait(const Screen *screen, int wait_ms);

#endif
