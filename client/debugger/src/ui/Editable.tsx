import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Action } from "../daemon/poll.ts";
import { handleKey } from "./hooks.ts";

interface EditableProps {
  label: string;
  /** What it shows at rest. */
  brief: string;
  /** What an edit starts from. */
  exact: () => string;
  save: (text: string) => Promise<unknown>;
  /** Its owner shows the error. */
  action: Action;
  placeholder?: string;
  isReadOnly?: boolean;
}

/**
 * A live value that holds still while it has the focus. Enter saves it, as does leaving it, and
 * Escape gives up. A text that was refused stays, to be corrected.
 */
export function Editable({ label, brief, exact, save, action, ...rest }: EditableProps): VNode {
  const [draft, setDraft] = useState<string>();
  const isDirty = useRef(false);

  const commit = (): void => {
    if (draft === undefined || !isDirty.current) {
      if (!action.error) setDraft(undefined);
      return;
    }
    isDirty.current = false;
    action.run(async () => {
      await save(draft);
      setDraft(undefined);
    });
  };

  const cancel = (): void => {
    isDirty.current = false;
    setDraft(undefined);
    action.dismiss();
  };

  const begin = (field: HTMLInputElement): void => {
    if (draft !== undefined) return;
    field.value = exact();
    field.select();
    setDraft(field.value);
  };

  return (
    <input
      class="editable"
      aria-label={label}
      aria-invalid={draft !== undefined && action.error !== undefined}
      autocomplete="off"
      spellcheck={false}
      placeholder={rest.placeholder}
      readOnly={rest.isReadOnly}
      value={draft ?? brief}
      onFocus={({ currentTarget }) => begin(currentTarget)}
      onInput={({ currentTarget }) => {
        isDirty.current = true;
        setDraft(currentTarget.value);
      }}
      onBlur={commit}
      onKeyDown={(event) => {
        // After a save the text is rounded again, and an edit must not start from that.
        if (event.key.length === 1 || /^(Backspace|Delete)$/.test(event.key)) {
          begin(event.currentTarget);
        }
        handleKey(event, { Enter: commit, Escape: cancel });
      }}
    />
  );
}
