import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";

interface Notation<Value> {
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

export interface Typed {
  text: string;
  /** The value that the field had when this was typed, in written form. */
  standsFor: string;
  fault?: string;
}

/** Where the fields of one form leave text that is no value yet, to find it again after a look elsewhere. */
export const Unfinished = createContext(new Map<string, Typed>());

/**
 * Edits a value as text. The text stays as it was typed, with its spacing and even while it is invalid, until the
 * value is changed from elsewhere, as by Undo.
 */
export function useTyped<Value>(
  label: string,
  value: Value,
  { write, read }: Notation<Value>,
  onChange: (value: Value) => void,
): [text: string, type: (text: string) => void, fault?: string] {
  const unfinished = useContext(Unfinished);
  const [typed, setTyped] = useState(unfinished.get(label));
  const written = write(value);
  function type(text: string): void {
    try {
      const meant = read(text);
      setTyped({ text, standsFor: write(meant) });
      unfinished.delete(label);
      onChange(meant);
    } catch (error) {
      const invalid = { text, standsFor: written, fault: (error as Error).message };
      unfinished.set(label, invalid);
      setTyped(invalid);
    }
  }
  return typed?.standsFor === written ? [typed.text, type, typed.fault] : [written, type];
}
