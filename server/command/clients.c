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

static bool list_clients(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    uint64_t now_ns = call->host->options.clock_ns();
    msgpack_packer *packer = call_result(call);
    msgpack_pack_array(packer, call->host->sessions.length);
    for (const GList *link = call->host->sessions.head; link != NULL; link = link->next) {
        pack_client(packer, link->data, call, now_ns);
    }
    return true;
}

const Command COMMAND_LIST_CLIENTS = {
    .name = COMMAND_NAME("list_clients"),
    .summary = "List the connections, oldest first.",
    .returns = "[{id, name, transport, address, age_ms, commands, last_method, world, "
               "unsent_bytes, is_self}]",
    .run = list_clients,
};

static bool issue_ticket(Call *call, void *arguments, Error *err) {
    (void)arguments;
    (void)err;
    Host *host = call->host;
    Text token = host->options.token;
    msgpack_packer *packer = call_result(call);
    msgpack_pack_map(packer, 3);
    pack_text_or_nil_entry(packer, "ticket",
                           token.size > 0
                               ? tickets_issue(&host->tickets, token, host->options.clock_ns())
                               : (Text){0});
    pack_text_or_nil_entry(packer, "url", text_or_none(host->http_url));
    pack_number_entry(packer, "expires_ms", LIMIT_TICKET_MS);
    return true;
}

const Command COMMAND_ISSUE_TICKET = {
    .name = COMMAND_NAME("issue_ticket"),
    .summary = "Make a ticket that one `hello` can trade for the token, and give the HTTP address.",
    .returns = "{ticket, url, expires_ms}",
    .flags = COMMAND_ADMIN,
    .run = issue_ticket,
};
