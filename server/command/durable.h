// What makes a hosted world durable. Its commands are logged as they are accepted, and whatever a
// command cannot replay starts its log over from a snapshot.
#ifndef ECSD_COMMAND_DURABLE_H
#define ECSD_COMMAND_DURABLE_H

#include "server/command/call.h"

// Runs a handler. If it succeeds in a durable world, the call's method and parameters are an entry
// of the log; if the log has no room for them, it does not run. The dispatcher does this for every
// command that writes and is not COMMAND_LOGS_ITSELF.
bool call_run_logged(Call *call, Handler *run, void *args, Error *err);

// Rewinding takes back the entries since the mark, which must be of the same call.
static inline size_t hosted_log_mark(const HostedWorld *hosted) {
    return hosted->log != NULL ? outbox_bytes(&hosted->log->entries) : 0;
}
void hosted_log_rewind(HostedWorld *hosted, size_t mark);

// Logs the tick that is about to run, or refuses it.
bool hosted_log_tick(HostedWorld *hosted, double dt, Error *err);

// Logs, if there is room, a pause that no client asked for.
void hosted_log_pause(HostedWorld *hosted);

// The world's image, which borrows from it.
Image hosted_image(const HostedWorld *hosted);

// Starts a log over from an image. A failure changes nothing.
bool log_restart_from(Log *log, const Image *image, Arena *arena, Error *err);

// Ends the commands of a turn: writes each log once, queues the jobs that follow from that, and
// releases the replies that may go. Call it again after finishing a job.
void host_commit(Host *host);

// Commits, and runs all jobs here and now, with those that follow from them.
void host_run_jobs(Host *host);

// The same, until every world is a synced snapshot with an empty log. No job may
// be under way.
void host_finish_storing(Host *host);

#endif
