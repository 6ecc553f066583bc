#include "server/net/http/assets.h"

#include <glib.h>

// The page runs only its own script, turns no text into markup, reaches only this daemon, and
// cannot be framed.
const char ASSET_HEADERS[] =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'\r\n"
    "Referrer-Policy: no-referrer\r\n";

// Has the assembler copy in a file that scripts/make/debugger.mk made.
#define EMBED(symbol, file)                                                                        \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"build/debugger/" file "\"\n" #symbol     \
            "_END: .popsection");                                                                  \
    extern const char symbol[], symbol##_END[] // NOLINT(bugprone-macro-parentheses)

#define EMBEDDED(symbol) ((Text){symbol, (uintptr_t)symbol##_END - (uintptr_t)(symbol)})

EMBED(PAGE, "index.html");
EMBED(SCRIPT, "debugger.js");
EMBED(STYLES, "debugger.css");
EMBED(ICON, "icon.svg");
EMBED(SANS_FONT, "sans.woff2");
EMBED(MONO_FONT, "mono.woff2");
EMBED(LICENSES, "licenses.txt");

bool asset_find(Text path, Asset *asset) {
    const Asset assets[] = {
        {"/", "text/html; charset=utf-8", EMBEDDED(PAGE)},
        {"/debugger.js", "text/javascript; charset=utf-8", EMBEDDED(SCRIPT)},
        {"/debugger.css", "text/css; charset=utf-8", EMBEDDED(STYLES)},
        {"/icon.svg", "image/svg+xml", EMBEDDED(ICON)},
        {"/sans.woff2", "font/woff2", EMBEDDED(SANS_FONT)},
        {"/mono.woff2", "font/woff2", EMBEDDED(MONO_FONT)},
        {"/licenses.txt", "text/plain; charset=utf-8", EMBEDDED(LICENSES)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++) {
        // In a daemon that was built without the debugger, all but the page are empty.
        if (text_equal(path, text_from(assets[i].path)) && assets[i].content.size > 0) {
            *asset = assets[i];
            return true;
        }
    }
    return false;
}
