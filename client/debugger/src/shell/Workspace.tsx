import type { VNode } from "preact";
import { Inspector } from "../panels/inspector/Inspector.tsx";
import { Scene } from "../panels/scene/Scene.tsx";
import { Tree } from "../panels/Tree.tsx";
import { stored } from "../stored.ts";
import { useShortcuts } from "../ui/hooks.ts";
import { Splitter } from "../ui/Splitter.tsx";
import { panel } from "../world/world.ts";
import { Dock } from "./Dock.tsx";
import { Timeline } from "./Timeline.tsx";

const left = stored("left", 250);
const right = stored("right", 330);
const bottom = stored("bottom", Math.round(innerHeight * 0.42));

/** Waits for the render that is due, which may make the input. */
function focusInput(label: string): void {
  queueMicrotask(() => document.querySelector<HTMLElement>(`input[aria-label=${label}]`)?.focus());
}

function writeQuery(): void {
  panel.value = "Query";
  focusInput("Match");
}

export function Workspace(): VNode {
  useShortcuts({ "/": () => focusInput("Search"), q: writeQuery });
  const sizes = { "--left": left.value, "--right": right.value, "--bottom": bottom.value };
  return (
    <>
      <main class="workspace" style={sizes}>
        <Tree />
        <Splitter label="Width of the tree" side="left" size={left} />
        <div class="middle">
          <Scene />
          <Splitter label="Height of the panels" side="bottom" size={bottom} />
          <Dock />
        </div>
        <Splitter label="Width of the inspector" side="right" size={right} />
        <Inspector />
      </main>
      <Timeline />
    </>
  );
}
