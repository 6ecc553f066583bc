// `ecsctl open` puts a single-use ticket in the URL's fragment, which a browser never sends. The
// page trades it for the token, and keeps that for this tab only: never in a URL or on disk.

const TOKEN_KEY = "token";

const invitation = new URLSearchParams(location.hash.slice(1));
history.replaceState(null, "", location.pathname);
// Opening a second invitation in this tab changes nothing but the fragment.
addEventListener("hashchange", () => {
  location.reload();
});

export const invitedWorld = invitation.get("world");

let ticket = invitation.get("ticket");

export function secret(): string | undefined {
  return ticket ?? sessionStorage.getItem(TOKEN_KEY) ?? undefined;
}

export function keepToken(token: string): void {
  ticket = null;
  sessionStorage.setItem(TOKEN_KEY, token);
}

/** Forgets the secret that was refused. */
export function dropSecret(): void {
  if (ticket === null) sessionStorage.removeItem(TOKEN_KEY);
  ticket = null;
}
