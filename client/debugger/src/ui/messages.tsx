import type { ComponentChildren, VNode } from "preact";
import { Button } from "./controls.tsx";

interface ProblemProps {
  error: Error | string | null | undefined;
  onDismiss?: () => void;
}

/** A refusal in the daemon's own words, to put beside what caused it. */
export function Problem({ error, onDismiss }: ProblemProps): VNode | null {
  if (!error) return null;
  return (
    <div class="problem" role="alert">
      <span>{typeof error === "string" ? error : error.message}</span>
      {onDismiss && <Button label="Dismiss" icon="close" look="bare" onClick={onDismiss} />}
    </div>
  );
}

/** Says why a panel has nothing to show, and what would change that. */
export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export type Tone = "good" | "bad" | "staged" | "info";

export function Badge({ tone, children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone ?? ""}`}>{children}</span>;
}

/** A badge in the colour of what a command or an event does. */
export function Verb({ word }: { word: string }): VNode {
  const adds = /^(spawn|add)/.test(word);
  return <Badge tone={adds ? "good" : word.startsWith("change") ? "info" : "bad"}>{word}</Badge>;
}

export function Meter({ fraction, children }: { fraction: number; children: string }): VNode {
  return (
    <span class="meter" style={{ "--filled": fraction || 0 }}>
      {children}
    </span>
  );
}
