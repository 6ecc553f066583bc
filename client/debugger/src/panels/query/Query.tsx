// A match, and its rows as a live table. The match runs as it is typed.

import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useAction } from "../../daemon/poll.ts";
import { CodeInput } from "../../ui/CodeInput.tsx";
import { Button } from "../../ui/controls.tsx";
import { Problem } from "../../ui/messages.tsx";
import { plural } from "../../world/format.ts";
import { faultColumn } from "../../world/match.ts";
import { panel, useRead, useWorld } from "../../world/world.ts";
import { Results } from "./Results.tsx";

const PERIOD_MS = 250;
const TYPING_PAUSE_MS = 200;

/** The text, once it has stopped changing. */
function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

export function Query(): VNode {
  const world = useWorld();
  const action = useAction();
  const typed = world.match.value;
  const match = useSettled(typed);
  // While the match is wrong, the table stays on the last one that was right.
  const { value: found, error } = useRead(
    async () => ({ match, total: await world.read("count", { match }) }),
    [match],
    PERIOD_MS,
  );
  const fault = match === typed ? error : undefined;

  const addBreakpoint = async (): Promise<void> => {
    await world.addBreakpoint(typed);
    panel.value = "Breakpoints";
  };
  return (
    <>
      <div class="toolbar">
        <CodeInput
          label="Match"
          language="match"
          placeholder="Position, !Frozen where hp < 10"
          value={typed}
          faultColumn={fault && faultColumn(match, fault)}
          onChange={(text) => (world.match.value = text)}
        />
        <output class="dim">{found && plural(found.total, "match", "matches")}</output>
        <Button
          label="Break on it"
          hint="Pause the world when this match becomes non-empty"
          disabled={error !== undefined}
          onClick={() => action.run(addBreakpoint)}
        />
      </div>
      <Problem error={fault} />
      <Problem error={action.error} onDismiss={action.dismiss} />
      {found && <Results key={found.match} {...found} isStale={error !== undefined} />}
    </>
  );
}
