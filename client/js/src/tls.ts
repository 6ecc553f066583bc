// TLS in Node. The certificate must be for the host, and from an authority that is trusted.
import { X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import { isIP, type OnReadOpts, type Socket } from "node:net";
import { connect, createSecureContext, type TLSSocket } from "node:tls";

import { EcsdError } from "./error.js";

async function readAuthorities(caFile: string): Promise<Buffer> {
  try {
    const authorities = await readFile(caFile);
    // Node itself would take a file that has no certificate for one that trusts nobody.
    new X509Certificate(authorities);
    return authorities;
  } catch (error) {
    throw new EcsdError("connection", `cannot use the CA file ${caFile}: ${String(error)}`);
  }
}

function explainHandshake(socket: TLSSocket, error: NodeJS.ErrnoException): string {
  if (socket.authorizationError as Error | null) {
    return `cannot trust the certificate: ${error.message} (ECSD_CA_FILE names a private certificate authority)`;
  }
  return `the TLS handshake failed: ${error.message.trim()}; if the daemon has no --tls-cert, use tcp://`;
}

export async function tlsOpener(
  place: { host: string; port: number },
  caFile?: string,
): Promise<(onread: OnReadOpts) => Socket> {
  const ca = caFile === undefined ? undefined : await readAuthorities(caFile);
  const options = {
    ...place,
    servername: isIP(place.host) ? undefined : place.host,
    secureContext: createSecureContext({ ca, minVersion: "TLSv1.3" }),
    rejectUnauthorized: true,
  };
  return (onread) => {
    const socket = connect({ ...options, onread } as typeof options);
    const explain = (error: Error): void => {
      error.message = explainHandshake(socket, error);
    };
    // Nothing is written before the certificate is verified.
    socket.cork();
    socket.once("connect", () => socket.prependListener("error", explain));
    socket.once("secureConnect", () => {
      socket.off("error", explain).uncork();
    });
    return socket;
  };
}
