#include "server/command/inspection.h"

void inspection_clear(Inspection *inspection) {
    g_clear_pointer(&inspection->journal, journal_stop);
    g_clear_pointer(&inspection->breakpoints, g_ptr_array_unref);
    cell_release(inspection->capture.trace);
    cell_release(inspection->stopped_by);
    *inspection = (Inspection){0};
}

void inspection_begin_tick(Inspection *inspection, World *world, const Roster *roster) {
    g_clear_pointer(&inspection->stopped_by, cell_release);
    if (inspection->capture.is_armed) {
        inspection->capture.tracer = tracer_start(world, roster, inspection->capture.limits);
    }
}

static void rearm(TickCapture *capture) {
    capture->is_armed = true;
    g_clear_pointer(&capture->trace, cell_release);
}

void inspection_end_tick(Inspection *inspection, uint64_t took_ns) {
    inspection->last_tick_ns = took_ns;
    inspection->total_tick_ns += took_ns;
    TickCapture *capture = &inspection->capture;
    if (capture->is_armed) {
        capture->is_armed = false;
        bool is_wanted = tracer_saw_commands(capture->tracer);
        capture->trace = tracer_finish(g_steal_pointer(&capture->tracer));
        if (!is_wanted) {
            rearm(capture);
        }
    }
}

void inspection_begin_attempt(Inspection *inspection) {
    if (inspection->attempts++ > 0) {
        return;
    }
    inspection->capture.was_armed_before_attempt = inspection->capture.is_armed;
    if (inspection->journal != NULL) {
        journal_begin_attempt(inspection->journal);
    }
}

void inspection_end_attempt(Inspection *inspection, bool has_landed) {
    if (--inspection->attempts > 0) {
        return;
    }
    if (!has_landed && inspection->capture.was_armed_before_attempt) {
        rearm(&inspection->capture);
    }
    if (inspection->journal != NULL) {
        journal_end_attempt(inspection->journal, has_landed);
    }
}

void inspection_note_jump(Inspection *inspection) {
    g_clear_pointer(&inspection->stopped_by, cell_release);
    if (inspection->journal != NULL) {
        journal_restart(inspection->journal);
    }
}
