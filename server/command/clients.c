// Commands about the daemon's clients.
#include "server/command/commands.h"
#include "server/command/session.h"

static void pack_client(msgpack_packer *packer, const Session *session, const Call *call,
                        uint64_t now_ns) {
    const ClientProfile *profile = &session->profile;
    msgpack_pack_map(packer, 10);
    pack_number_entry(packer, "id", profile->id);
    pack_text_or_nil_entry(packer, "name",
                           cell_text_or_none(roster_find_name(&call->host->roster, profile->id)));
    pack_text_or_nil_entry(packer, "transport", text_or_none(profile->transport));
    pack_text_or_nil_entry(packer, "address", text_or_none(profile->address));
    pack_number_entry(packer, "age_ms", (now_ns - profile->opened_ns) / 1000000);
    pack_number_entry(packer, "commands", profile->commands);
    pack_text_or_nil_entry(packer, "last_method", text_or_none(profile->last_method));
    pack_text_or_nil_entry(packer, "world", text_or_none(profile->last_world));
    pack_number_entry(packer, "unsent_bytes",
                      session != call->session ? outbox_bytes(&session->outbox) : 0);
    pack_bool_entry(packer, "is_self", session == call->session);
}

static bool is_visible(const Session *session, const Call *call) {
    const Grant *grant = call->session->grant;
    return !grant_is_confined(grant) || session->grant == grant;
}

static bool list_clients(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    uint64_t now_ns = call->host->options.clock_ns();
    size_t count = 0;
    for (const GList *link = call->host->sessions.head; link != NULL; link = link->next) {
        count += is_visible(link->data, call);
    }
    msgpack_packer *packer = call_result(call);
    msgpack_pack_array(packer, count);
    for (const GList *link = call->host->sessions.head; link != NULL; link = link->next) {
        if (is_visible(link->data, call)) {
            pack_client(packer, link->data, call, now_ns);
        }
    }
    return true;
}

const Command COMMAND_LIST_CLIENTS = {
    .name = COMMAND_NAME("list_clients"),
    .summary = "List the connections, oldest first.",
    .returns = "[{id, name, transport, address, age_ms, commands, last_method, world, "
               "unsent_bytes, is_self}]",
    .flags = COMMAND_FOR_ANY_GRANT,
    .run = list_clients,
};

static bool issue_ticket(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    Host *host = call->host;
    const Grant *grant = call->session->grant;
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 3);
    pack_text_or_nil_entry(packer, "ticket",
                           grant->token.size > 0
                               ? tickets_issue(&host->tickets, grant, host->options.clock_ns())
                               : (Text){0});
    pack_text_or_nil_entry(packer, "url", text_or_none(host->http_url));
    pack_number_entry(packer, "expires_ms", LIMIT_TICKET_MS);
    return true;
}

const Command COMMAND_ISSUE_TICKET = {
    .name = COMMAND_NAME("issue_ticket"),
    .summary =
        "Make a ticket that one `hello` can trade for this token, and give the HTTP address.",
    .returns = "{ticket, url, expires_ms}",
    .flags = COMMAND_ADMIN | COMMAND_FOR_ANY_GRANT,
    .run = issue_ticket,
};
