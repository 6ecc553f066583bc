// A line of code with colour, completion and a mark at an error. The colour is a copy of the text
// that lies under a transparent <input>, so that editing stays the browser's own.

import type { VNode } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import { type Completion, type Language, type Suggestion, complete } from "../world/completion.ts";
import { useWorld } from "../world/world.ts";
import { Code } from "./Code.tsx";
import { handleKey } from "./hooks.ts";

interface CodeInputProps {
  label: string;
  placeholder: string;
  language: Language;
  value: string;
  onChange: (value: string) => void;
  /** The column, from 1, of a fault in `value`. */
  faultColumn?: number | undefined;
}

function Fault({ text, column }: { text: string; column: number }): VNode {
  const characters = Array.from(text);
  const [word] = /^[\w.]+|^./u.exec(characters.slice(column - 1).join("")) ?? [" "];
  return (
    <code class="code fault">
      {characters.slice(0, column - 1).join("")}
      <mark>{word}</mark>
    </code>
  );
}

export function CodeInput(props: CodeInputProps): VNode {
  const { value, onChange, faultColumn } = props;
  const { schema } = useWorld();
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const [completion, setCompletion] = useState<Completion>();
  const [active, setActive] = useState(0);
  const [scrollLeft, setScrollLeft] = useState(0);
  const suggestions = completion?.suggestions ?? [];

  const close = (): void => setCompletion(undefined);

  const suggest = (field: HTMLInputElement, isAsked: boolean): void => {
    const typed = field.value.slice(0, field.selectionEnd ?? undefined);
    const found = complete(schema, props.language, typed);
    const word = typed.slice(found.start);
    const isUnfinished = word !== "" && found.suggestions.every(({ text }) => text !== word);
    setCompletion(isAsked || isUnfinished ? found : undefined);
    setActive(0);
  };

  const accept = (suggestion: Suggestion): void => {
    const field = input.current;
    if (!field || !completion) return;
    field.setRangeText(suggestion.text, completion.start, field.selectionEnd ?? 0, "end");
    onChange(field.value);
    close();
  };

  const keysWhileOpen = {
    ArrowDown: () => setActive((active + 1) % suggestions.length),
    ArrowUp: () => setActive((active + suggestions.length - 1) % suggestions.length),
    Enter: () => accept(suggestions[active]),
    Tab: () => accept(suggestions[active]),
    Escape: close,
  };

  return (
    <div class="code-input">
      <div class="underlay" aria-hidden="true" style={{ "--scroll": `${-scrollLeft}px` }}>
        <Code text={value} />
        {faultColumn !== undefined && <Fault text={value} column={faultColumn} />}
      </div>
      <input
        ref={input}
        role="combobox"
        aria-label={props.label}
        aria-autocomplete="list"
        aria-controls={id}
        aria-expanded={suggestions.length > 0}
        aria-activedescendant={suggestions.length > 0 ? `${id}-${active}` : undefined}
        aria-invalid={faultColumn !== undefined}
        autocomplete="off"
        spellcheck={false}
        placeholder={props.placeholder}
        value={value}
        onInput={({ currentTarget }) => {
          onChange(currentTarget.value);
          suggest(currentTarget, false);
        }}
        onKeyDown={(event) => {
          const ask = (): void => suggest(event.currentTarget, true);
          if (/^(ArrowLeft|ArrowRight|Home|End)$/.test(event.key)) close();
          handleKey(event, suggestions.length > 0 ? keysWhileOpen : { ArrowDown: ask });
        }}
        onScroll={({ currentTarget }) => setScrollLeft(currentTarget.scrollLeft)}
        onClick={close}
        onBlur={close}
      />
      {completion && suggestions.length > 0 && (
        <ul id={id} role="listbox" style={{ "--column": Math.min(completion.start, 60) }}>
          {suggestions.map((suggestion, i) => (
            <li
              key={suggestion.text}
              id={`${id}-${i}`}
              role="option"
              aria-selected={i === active}
              onMouseDown={(event) => {
                event.preventDefault(); // which keeps the focus in the input
                accept(suggestion);
              }}
            >
              <Code text={suggestion.text} />
              <span class="dim">{suggestion.detail}</span>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
