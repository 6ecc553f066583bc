import { EcsdError } from "./error.js";

/** A socket of any kind. It takes writes from the start, before it has connected. */
export interface Link {
  write(chunks: Uint8Array[]): void;
  /** Stops or resumes reading, where the platform can. */
  setReading?(isReading: boolean): void;
  close(): void;
}

export interface LinkListener {
  /** Where to put the bytes that arrive next: at least `bytes`, or a good size for one read. */
  room(bytes?: number): Uint8Array;
  received(bytes: number): void;
  closed(reason: string): void;
}

export type Dialer = (listener: LinkListener) => Link;

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|\[::1\]|127(\.(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){3})$/i.test(hostname);
}

/** Throws rather than let a token be read on its way. */
export function checkTokenRoute(address: URL, token: string | undefined): void {
  if (token && !isLoopback(address) && !/^(tls|wss|https):$/.test(address.protocol)) {
    throw new EcsdError(
      "connection",
      `a token would leave this machine in the clear for ${address.host}; use tls:// or wss://`,
    );
  }
}

/** `url` may also be the daemon's `http://` address, as it prints it. */
export function webSocketDialer(url: string): Dialer {
  if (typeof WebSocket === "undefined") {
    throw new EcsdError(
      "connection",
      "this version of Node has no WebSocket; use tcp:// or tls://",
    );
  }
  const address = new URL(url.replace(/^http/i, "ws"));
  address.pathname = address.pathname.replace(/\/$/, "/rpc");
  return (listener) => {
    const socket = new WebSocket(address);
    const early: Uint8Array[] = [];
    const write = (chunks: Uint8Array[]): void => {
      for (const chunk of chunks) {
        if (socket.readyState === WebSocket.CONNECTING) {
          early.push(chunk);
        } else {
          socket.send(chunk);
        }
      }
    };
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      write(early.splice(0));
    };
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => {
      listener.room(data.byteLength).set(new Uint8Array(data));
      listener.received(data.byteLength);
    };
    socket.onclose = socket.onerror = (event: Partial<CloseEvent>) => {
      listener.closed(`no connection to ${address.href}${event.reason ? `: ${event.reason}` : ""}`);
    };
    return {
      write,
      close: () => {
        socket.close();
      },
    };
  };
}
