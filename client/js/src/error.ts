/** A refusal by the daemon, or with the code `connection`, a failure to reach it. */
export class EcsdError extends Error {
  override readonly name = "EcsdError";

  constructor(
    /** As the protocol names it, such as `unknown_entity`. */
    readonly code: string,
    message: string,
    /** For a wrong program or match, where it is wrong. */
    readonly details?: { line?: number; column?: number },
  ) {
    super(message);
  }
}

export function isConnectionError(error: unknown): boolean {
  return error instanceof EcsdError && error.code === "connection";
}
