#include "server/net/http/assets.h"

#include <glib.h>

// A page loads nothing from elsewhere, and no other page can frame it.
const char ASSET_HEADERS[] =
    "Content-Security-Policy: default-src 'self'; frame-ancestors 'none'\r\n"
    "Referrer-Policy: no-referrer\r\n";

bool asset_find(Text path, Asset *asset) {
    const Asset assets[] = {
        {"/", "text/html; charset=utf-8",
         TEXT("<!doctype html><title>ecsd</title><p>ecsd " ECSD_VERSION
              " serves WebSocket and JSON-RPC at /rpc.\n")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++) {
        if (text_equal(path, text_from(assets[i].path))) {
            *asset = assets[i];
            return true;
        }
    }
    return false;
}
