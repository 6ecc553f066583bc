import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { call, status } from "../daemon/connection.ts";
import { usePoll } from "../daemon/poll.ts";
import { Empty } from "../ui/messages.tsx";
import { World, WorldContext } from "../world/world.ts";
import { Login } from "./Login.tsx";
import { TopBar } from "./TopBar.tsx";
import { Transport } from "./Transport.tsx";
import { Workspace } from "./Workspace.tsx";
import { settleChoice, worldName } from "./worldChoice.ts";

const PERIOD_MS = 100;

/** Follows the world of this name, which may not exist yet, or any more. */
function Session({ name }: { name: string }): VNode {
  const [world, setWorld] = useState<World>();
  const follow = async (): Promise<void> => {
    const description = await call("describe_world", { world: name });
    if (world) world.follow(description);
    else setWorld(new World(description));
  };
  const { error } = usePoll(follow, [], PERIOD_MS);
  if (!world || error?.code === "unknown_world") {
    return (
      <>
        <TopBar />
        {error && (
          <Empty title={`There is no world called “${name}”`}>
            It will show here if a client makes it.
          </Empty>
        )}
      </>
    );
  }
  return (
    <WorldContext.Provider value={world}>
      <TopBar>
        <Transport />
      </TopBar>
      <Workspace />
    </WorldContext.Provider>
  );
}

export function App(): VNode {
  const isOffline = status.value === "offline";
  const name = worldName.value;
  useEffect(settleChoice, [status.value]);
  if (status.value === "locked") return <Login />;
  return (
    <>
      {isOffline && (
        <div class="outage" role="alert">
          <strong>The daemon is not answering.</strong> This is the last that was seen. The page
          reconnects by itself.
        </div>
      )}
      <div class="app" inert={isOffline}>
        {name === null ? <TopBar /> : <Session key={name} name={name} />}
      </div>
    </>
  );
}
