import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { status, worlds } from "../daemon/connection.ts";
import { stored } from "../stored.ts";
import { Button, Select } from "../ui/controls.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { useShortcuts } from "../ui/hooks.ts";
import { worldName } from "./worldChoice.ts";

const KEYS = [
  ["Space", "Run or pause"],
  [".", "Step one tick"],
  ["[ ]", "A tick back or on, in the recording"],
  ["n", "Back to now"],
  ["/", "Search for an entity"],
  ["q", "Write a query"],
  ["1 to 9", "Go to a panel"],
  ["↓", "In a query: suggest"],
  ["← ↑ → ↓", "Move in the tree, a table, a trace or the scene"],
  ["Enter", "Inspect what is there"],
  ["+ - f", "In the scene: zoom, and fit"],
];

/** Null follows the system. */
const theme = stored<"light" | "dark" | null>("theme", null);
theme.subscribe((scheme) => (document.documentElement.style.colorScheme = scheme ?? ""));

function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (theme.value ?? system) === "dark" ? "light" : "dark";
  theme.value = next === system ? null : next;
}

function Help(): VNode {
  const [isOpen, setOpen] = useState(false);
  useShortcuts({ "?": () => setOpen(true) });
  return (
    <>
      <Button label="Keys" icon="keyboard" look="bare" onClick={() => setOpen(true)} />
      {isOpen && (
        <Dialog title="Keys" onClose={() => setOpen(false)}>
          <dl>
            {KEYS.map(([keys, meaning]) => (
              <>
                <dt>
                  <kbd>{keys}</kbd>
                </dt>
                <dd>{meaning}</dd>
              </>
            ))}
          </dl>
        </Dialog>
      )}
    </>
  );
}

export function TopBar({ children }: { children?: ComponentChildren }): VNode {
  const name = worldName.value;
  const names = worlds.value.map(({ world }) => world);
  return (
    <header class="top-bar">
      <h1 class="row">
        <img src="/icon.svg" alt="" /> ecsd
      </h1>
      {name !== null && (
        <Select
          label="World"
          options={names.includes(name) ? names : [name, ...names]}
          value={name}
          onChange={(next) => (worldName.value = next)}
        />
      )}
      {children}
      <span class="spacer" />
      <span class={`connection ${status.value}`} title={status.value}>
        {location.host}
      </span>
      <Help />
      <Button label="Switch the theme" icon="theme" look="bare" onClick={switchTheme} />
    </header>
  );
}
