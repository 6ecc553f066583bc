// The page's one connection, which it keeps trying to have.

import { signal } from "@preact/signals";
import { type Client, EcsdError, connect } from "ecsd";
import { dropSecret, keepToken, secret } from "./login.ts";
import type { Result, WorldSummary } from "./results.ts";

const HEARTBEAT_MS = 1000;
const SILENCE_MS = 5000;

/** "locked" means that the daemon is there, and wants a token. */
export const status = signal<"connecting" | "online" | "offline" | "locked">("connecting");
export const worlds = signal<WorldSummary[]>([]);

let current: Client | undefined;

export function client(): Client {
  if (!current) throw new EcsdError("connection", "there is no connection to the daemon");
  return current;
}

export function call<Method extends string>(
  method: Method,
  params?: object,
): Promise<Result<Method>> {
  return client().call(method, params);
}

export async function listWorlds(): Promise<void> {
  worlds.value = await call("list_worlds");
}

async function logIn(token: string | undefined): Promise<void> {
  current = await connect(location.origin, { token, name: "debugger" });
  if (current.token !== undefined) keepToken(current.token);
}

async function beat(): Promise<void> {
  const silence = setTimeout(() => (status.value = "offline"), SILENCE_MS);
  try {
    if (!current) await logIn(secret());
    await listWorlds();
    status.value = "online";
  } catch (error) {
    current = undefined;
    const isRefused = error instanceof EcsdError && error.code === "unauthorized";
    // A ticket that is spent may still have a token behind it.
    if (isRefused) dropSecret();
    status.value = !isRefused ? "offline" : secret() === undefined ? "locked" : "connecting";
  } finally {
    clearTimeout(silence);
  }
}

/** Runs until the daemon asks for a token that the page lacks. */
export async function stayConnected(): Promise<void> {
  await beat();
  if (status.peek() !== "locked") setTimeout(() => void stayConnected(), HEARTBEAT_MS);
}

/** Rejects if the daemon refuses the token. */
export async function unlock(token: string): Promise<void> {
  await logIn(token);
  void stayConnected();
}
