import type { VNode } from "preact";
import { call } from "../daemon/connection.ts";
import { usePoll } from "../daemon/poll.ts";
import type { ClientInfo } from "../daemon/results.ts";
import { type Column, Listing } from "../ui/Listing.tsx";
import { Badge } from "../ui/messages.tsx";
import { formatBytes, formatCount, formatDuration } from "../world/format.ts";

const PERIOD_MS = 1000;

const COLUMNS: Column<ClientInfo>[] = [
  { title: "Id", look: "number", cell: ({ id }) => id },
  {
    title: "Name",
    look: "wide",
    cell: ({ name, is_self }) => (
      <>
        {name ?? <span class="dim">unnamed</span>} {is_self && <Badge tone="info">this page</Badge>}
      </>
    ),
  },
  { title: "From", cell: ({ transport, address }) => `${transport} ${address}` },
  { title: "World", cell: ({ world }) => world },
  { title: "Last method", cell: ({ last_method }) => <span class="mono">{last_method}</span> },
  { title: "Commands", look: "number", cell: ({ commands }) => formatCount(commands) },
  { title: "Unsent", look: "number", cell: ({ unsent_bytes }) => formatBytes(unsent_bytes) },
  { title: "Age", look: "number", cell: ({ age_ms }) => formatDuration(age_ms * 1e6) },
];

export function Clients(): VNode {
  const { value: clients = [] } = usePoll(() => call("list_clients"), [], PERIOD_MS);
  return <Listing label="Clients" rows={clients} rowKey={({ id }) => id} columns={COLUMNS} />;
}
