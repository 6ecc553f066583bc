import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon, type IconName } from "./Icon.tsx";

interface ButtonProps {
  label: string;
  icon?: IconName;
  /** A "bare" button shows only its icon. */
  look?: "primary" | "danger" | "bare";
  hint?: string;
  disabled?: boolean;
  /** Without it, the button submits its form. */
  onClick?: () => void;
}

export function Button({ label, icon, look, hint, disabled, onClick }: ButtonProps): VNode {
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={`button ${look ?? ""}`}
      aria-label={label}
      title={hint ?? (look === "bare" ? label : undefined)}
      disabled={disabled}
      onClick={onClick}
    >
      {icon && <Icon name={icon} />}
      {look !== "bare" && label}
    </button>
  );
}

interface ControlProps<T> {
  label: string;
  value: T;
  onChange: (value: T) => void;
}

export function TextInput(props: ControlProps<string> & { placeholder?: string }): VNode {
  return (
    <input
      class="input"
      aria-label={props.label}
      placeholder={props.placeholder ?? props.label}
      autocomplete="off"
      spellcheck={false}
      value={props.value}
      onInput={(event) => {
        props.onChange(event.currentTarget.value);
      }}
    />
  );
}

export function Select(props: ControlProps<string> & { options: string[] }): VNode {
  return (
    <select
      class="input"
      aria-label={props.label}
      title={props.label}
      value={props.value}
      onChange={(event) => {
        props.onChange(event.currentTarget.value);
      }}
    >
      {props.options.map((option) => (
        <option key={option} value={option}>
          {option}
        </option>
      ))}
    </select>
  );
}

export function Switch(props: ControlProps<boolean> & { isBare?: boolean }): VNode {
  return (
    <button
      type="button"
      role="switch"
      class="switch"
      aria-label={props.label}
      aria-checked={props.value}
      onClick={() => {
        props.onChange(!props.value);
      }}
    >
      {!props.isBare && props.label}
    </button>
  );
}

export function Slider(props: ControlProps<number> & { min: number; max: number }): VNode {
  const { min, max, value } = props;
  return (
    <input
      type="range"
      class="slider"
      aria-label={props.label}
      style={{ "--filled": max > min ? (value - min) / (max - min) : 0 }}
      disabled={max <= min}
      min={min}
      max={max}
      value={value}
      onInput={(event) => {
        props.onChange(event.currentTarget.valueAsNumber);
      }}
    />
  );
}

interface FormProps {
  class: string;
  onSubmit: () => void;
  children: ComponentChildren;
}

export function Form({ onSubmit, ...rest }: FormProps): VNode {
  const submit = (event: Event): void => {
    event.preventDefault();
    onSubmit();
  };
  return <form {...rest} onSubmit={submit} />;
}

interface NameFormProps {
  label: string;
  verb: string;
  onSubmit: (name: string) => void;
}

/** Asks for the name of something to make. */
export function NameForm({ label, verb, onSubmit }: NameFormProps): VNode {
  const [name, setName] = useState("");
  return (
    <Form class="row" onSubmit={() => onSubmit(name.trim())}>
      <TextInput label={label} value={name} onChange={setName} />
      <Button label={verb} disabled={name.trim() === ""} />
    </Form>
  );
}
