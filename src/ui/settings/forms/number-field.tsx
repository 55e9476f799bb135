import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Field, TextInput } from "../../kit/controls";

interface Props {
  label: string;
  hint?: string;
  /** What holds while the box is empty. */
  usual?: number | string;
  min?: number;
  /** It takes fractions. */
  isAmount?: boolean;
  required?: boolean;
  value?: number;
  onChange(value: number | undefined): void;
}

export function NumberField({
  label,
  hint,
  usual = "",
  min = 1,
  isAmount,
  required,
  value,
  onChange,
}: Props): JSX.Element {
  // The box keeps the text as typed while that means `value`: "0.0" may be on its way to "0.05", and must not become "0".
  const [typed, setTyped] = useState("");
  return (
    <Field label={label} hint={hint}>
      <TextInput
        type="number"
        required={required}
        min={min}
        step={isAmount ? "any" : 1}
        placeholder={String(usual)}
        value={(typed ? Number(typed) : undefined) === value ? typed : String(value ?? "")}
        onText={(text) => {
          setTyped(text);
          onChange(text ? Number(text) : undefined);
        }}
      />
    </Field>
  );
}
