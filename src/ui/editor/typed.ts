import { useState } from "preact/hooks";

export interface Notation<Value> {
  write(value: Value): string;
  /** Throws if the text is no value yet. */
  read(text: string): Value;
}

export const AS_JSON: Notation<unknown> = {
  write: (value) => JSON.stringify(value, null, 2) ?? "",
  read: (text) => (text.trim() ? JSON.parse(text) : undefined),
};

/** JSON where the text is JSON, and else the text itself. */
export const AS_LITERAL: Notation<unknown> = {
  write: (value) =>
    typeof value === "string" && AS_LITERAL.read(value) === value ? value : (JSON.stringify(value) ?? ""),
  read(text) {
    try {
      return JSON.parse(text);
    } catch {
      return text;
    }
  },
};

/** A value as the text that a person is typing for it, which stays as typed until the value changes elsewhere. */
export function useTyped<Value>(
  value: Value,
  { write, read }: Notation<Value>,
  onChange: (value: Value) => void,
): [text: string, type: (text: string) => void, fault?: string] {
  const [typed, setTyped] = useState<{ text: string; standsFor: string; fault?: string }>();
  const written = write(value);
  function type(text: string): void {
    try {
      const meant = read(text);
      setTyped({ text, standsFor: write(meant) });
      onChange(meant);
    } catch (error) {
      setTyped({ text, standsFor: written, fault: (error as Error).message });
    }
  }
  return typed?.standsFor === written ? [typed.text, type, typed.fault] : [written, type];
}
