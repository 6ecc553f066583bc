import { status, worlds } from "../daemon/connection.ts";
import { invitedWorld } from "../daemon/login.ts";
import { stored } from "../stored.ts";

/** Null until the daemon has first been reached. */
export const worldName = stored<string | null>("world", null, sessionStorage);
worldName.value = invitedWorld ?? worldName.value;

/** With no choice made, picks what there is most to see of: a world that runs, or the largest. */
export function settleChoice(): void {
  if (status.peek() !== "online") return;
  const ranked = worlds.peek().toSorted((a, b) => b.hz - a.hz || b.entities - a.entities);
  worldName.value ??= ranked.at(0)?.world ?? "default";
}
