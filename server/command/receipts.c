#include "server/command/receipts.h"

#include "server/command/session.h"

typedef struct Receipt {
    Log *log; // held; NULL once an error has taken the bytes' place
    LogMark mark;
    size_t start, end; // as the outbox's `sent_bytes` counts
    uint64_t msgid;
    bool is_answer;
} Receipt;

static Receipt *receipt_at(const Receipts *receipts, guint index) {
    return &g_array_index(receipts->queue, Receipt, index);
}

static void release_receipt(void *receipt) {
    g_clear_pointer(&((Receipt *)receipt)->log, log_release);
}

static LogOutcome outcome_of(const Receipt *receipt) {
    return receipt->log != NULL ? log_outcome(receipt->log, receipt->mark) : LOG_KEPT;
}

void receipts_add(Session *session, Log *log, Telling telling) {
    Receipts *receipts = &session->receipts;
    Outbox *outbox = &session->outbox;
    Receipt receipt = {log,
                       log_demand(log, telling.insists),
                       outbox->sent_bytes + telling.start,
                       outbox->sent_bytes + outbox_bytes(outbox),
                       telling.msgid,
                       telling.is_answer};
    if (outcome_of(&receipt) == LOG_KEPT) {
        return;
    }
    if (receipts->queue == NULL) {
        receipts->queue = g_array_new(FALSE, FALSE, sizeof receipt);
        g_array_set_clear_func(receipts->queue, release_receipt);
        receipts->link.data = session;
        g_queue_push_tail_link(&session->host->waiting, &receipts->link);
        outbox->withheld_from = receipt.start;
    }
    log_retain(log);
    g_array_append_val(receipts->queue, receipt);
}

void session_await_world(Session *session, const HostedWorld *hosted) {
    if (hosted_needs_receipts(hosted)) {
        receipts_add(session, hosted->log, (Telling){.start = outbox_bytes(&session->outbox)});
    }
}

void receipts_clear(Session *session) {
    Receipts *receipts = &session->receipts;
    if (receipts->queue != NULL) {
        g_clear_pointer(&receipts->queue, g_array_unref);
        g_queue_unlink(&session->host->waiting, &receipts->link);
        session->outbox.withheld_from = SIZE_MAX;
    }
}

// Queues the withheld bytes anew, with an error in place of each answer that was lost.
static void replace_lost_answers(Session *session) {
    Receipts *receipts = &session->receipts;
    Outbox *outbox = &session->outbox;
    Outbox *old = outbox_new(outbox->pool);
    size_t taken = outbox->withheld_from; // the old place of the first byte that `old` has
    outbox_move_tail(old, outbox, taken - outbox->sent_bytes);
    size_t end = taken + outbox_bytes(old);
    for (guint i = 0; i < receipts->queue->len; i++) {
        Receipt *receipt = receipt_at(receipts, i);
        size_t bytes = receipt->end - receipt->start;
        outbox_move(outbox, old, receipt->start - taken);
        taken = receipt->start;
        receipt->start = outbox->sent_bytes + outbox_bytes(outbox);
        receipt->end = receipt->start + bytes;
        if (receipt->is_answer && outcome_of(receipt) == LOG_LOST) {
            session_respond_with_error(session, receipt->msgid, receipt->log->failure);
            outbox_consume(old, bytes);
            taken += bytes;
            release_receipt(receipt);
            receipt->end = receipt->start;
        }
    }
    outbox_move(outbox, old, end - taken);
    outbox_free(old);
}

static void settle(Session *session) {
    Receipts *receipts = &session->receipts;
    guint kept = 0;
    for (; kept < receipts->queue->len; kept++) {
        const Receipt *receipt = receipt_at(receipts, kept);
        if (outcome_of(receipt) == LOG_LOST && receipt->is_answer) {
            replace_lost_answers(session);
        } else if (outcome_of(receipt) != LOG_KEPT) {
            receipts->is_lost = outcome_of(receipt) == LOG_LOST;
            break;
        }
    }
    if (kept == receipts->queue->len) {
        receipts_clear(session);
    } else if (kept > 0) {
        g_array_remove_range(receipts->queue, 0, kept);
        session->outbox.withheld_from = receipt_at(receipts, 0)->start;
    }
    if (kept > 0 || receipts->is_lost) {
        session_wake(session);
    }
}

void receipts_settle(Host *host) {
    for (GList *link = host->waiting.head, *next = NULL; link != NULL; link = next) {
        next = link->next;
        settle(link->data);
    }
}
