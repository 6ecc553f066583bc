import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { unlock } from "../daemon/connection.ts";
import { useAction } from "../daemon/poll.ts";
import { Button, Form } from "../ui/controls.tsx";
import { Problem } from "../ui/messages.tsx";

export function Login(): VNode {
  const action = useAction();
  const [token, setToken] = useState("");
  return (
    <main class="login">
      <img src="/icon.svg" alt="" />
      <h1>ecsd debugger</h1>
      <p>
        Run <kbd>ecsctl open</kbd> to get a link that logs you in, or paste the daemon's token.
      </p>
      <Form class="row" onSubmit={() => action.run(() => unlock(token.trim()))}>
        <input
          class="input"
          type="password"
          aria-label="Token"
          placeholder="Token"
          autocomplete="off"
          value={token}
          onInput={({ currentTarget }) => setToken(currentTarget.value)}
        />
        <Button label="Log in" look="primary" />
      </Form>
      <Problem error={action.error} />
    </main>
  );
}
