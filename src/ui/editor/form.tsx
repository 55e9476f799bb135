// Forms made from JSON Schemas. What has no control of its own is edited as JSON.

import type { JSONSchema7 as Schema } from "json-schema";
import { Plus, X } from "lucide-preact";
import type { JSX } from "preact";
import type { NodeType } from "../../index";
import { Button, Check, Field, IconButton, Select } from "../kit/controls";
import { CodeEditor } from "./code-editor";
import { AS_JSON, AS_LITERAL, useTyped } from "./typed";

interface Props<Value = unknown> {
  name: string;
  schema: Schema;
  value: Value;
  /** `undefined` takes the field away. */
  onChange(value: unknown): void;
  /** By the name of a field, at any depth. */
  hints?: NodeType["fields"];
  /** The names that a field for a model chooses from. */
  models?: readonly string[];
}

type Fields = Record<string, unknown>;
const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const labelOf = (name: string): string =>
  name
    .replace(/_|(?<=[a-z])(?=[A-Z])/g, " ")
    .toLowerCase()
    .replace(/^./, (first) => first.toUpperCase());

export function Form({ schema, value, onChange, hints, models }: Omit<Props, "name">): JSX.Element {
  const fields = isFields(value) ? value : {};
  return (
    <>
      {Object.entries(schema.properties ?? {}).map(([name, part]) => (
        <Control
          key={name}
          name={name}
          schema={part as Schema}
          value={fields[name] ?? undefined}
          hints={hints}
          models={models}
          onChange={(changed) =>
            onChange({ ...fields, [name]: changed ?? (schema.required?.includes(name) ? "" : undefined) })
          }
        />
      ))}
    </>
  );
}

/** The forms that a value may take, apart from null. */
function optionsOf({ anyOf, ...schema }: Schema): Schema[] {
  if (anyOf) return anyOf.flatMap((option) => optionsOf({ ...schema, ...(option as Schema) }));
  return schema.type === "null" ? [] : [schema];
}

function Control({ schema: given, ...rest }: Props): JSX.Element {
  const { name, value, onChange, hints, models } = rest;
  const hint = hints?.[name] ?? {};
  const type = Array.isArray(value) ? "array" : typeof value;
  const options = optionsOf(given);
  const schema =
    options.find(
      (option) => value === undefined || option.type?.toString().replace("integer", "number") === type,
    ) ?? (options[0]?.enum ? options[0] : {});
  const label = hint.label ?? labelOf(name);
  const props = { ...rest, schema };
  const fallback = schema.default === undefined ? "" : String(schema.default);
  const offered =
    hint.kind === "model"
      ? models?.filter((model) => model !== hint.unset)
      : (schema.enum as string[] | undefined);
  const hooks = (schema.propertyNames as Schema | undefined)?.enum as string[] | undefined;
  if (offered) {
    const names = [...new Set([...offered, ...(value ? [String(value)] : [])])];
    return (
      <Field label={label}>
        <Select
          value={String(value ?? "")}
          none={fallback || (hint.unset ?? "none")}
          options={names.filter((one) => one !== fallback || one === value)}
          onPick={(picked) => onChange(picked || undefined)}
        />
      </Field>
    );
  }
  if (schema.type === "boolean")
    return <Check label={label} checked={Boolean(value ?? schema.default)} onToggle={onChange} />;
  if (schema.type === "array") return <List {...props} value={(value ?? []) as unknown[]} />;
  if (hooks) return <Hooks {...props} names={hooks} value={(value ?? {}) as Record<string, string>} />;
  if (Object.keys(schema.properties ?? {}).length > 0) {
    return (
      <fieldset>
        <legend>{label}</legend>
        <Form {...props} />
      </fieldset>
    );
  }
  if (schema.type === "number" || schema.type === "integer")
    return <Literal label={label} value={value} placeholder={fallback} onChange={onChange} />;
  if (schema.type !== "string") return <JsonField label={label} value={value} onChange={onChange} />;

  const text = String(value ?? "");
  if (hint.kind === "code") return <CodeField label={label} text={text} onInput={onChange} />;
  const Input = hint.kind === "prose" ? "textarea" : "input";
  return (
    <Field label={label}>
      <Input
        value={text}
        placeholder={fallback}
        spellcheck={false}
        onInput={({ currentTarget }: { currentTarget: { value: string } }) =>
          onChange(currentTarget.value || undefined)
        }
      />
    </Field>
  );
}

function List({ name, schema, value, onChange, ...shared }: Props<unknown[]>): JSX.Element {
  const items = (schema.items ?? {}) as Schema;
  const options = optionsOf(items);
  const blankOf = ({ type, required = [] }: Schema): unknown =>
    type === "object" ? Object.fromEntries(required.map((field) => [field, ""])) : "";
  const verbOf = ({ type }: Schema): string =>
    options.length === 1 ? "Add" : type === "string" ? "Add by name" : "Write one";
  return (
    <fieldset>
      <legend>{labelOf(name)}</legend>
      {value.map((item, index) => (
        <div class="item" key={index}>
          <Control
            name={`${name} ${index + 1}`}
            schema={items}
            value={item}
            {...shared}
            onChange={(changed) => onChange(value.with(index, changed ?? ""))}
          />
          <IconButton
            label={`Remove ${name} ${index + 1}`}
            icon={X}
            onClick={() => onChange(value.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div class="chips">
        {options.map((option) => (
          <Button
            key={option.type}
            kind="quiet"
            label={verbOf(option)}
            icon={Plus}
            onClick={() => onChange([...value, blankOf(option)])}
          />
        ))}
      </div>
    </fieldset>
  );
}

function Hooks({
  name,
  names,
  value,
  onChange,
}: Props<Record<string, string>> & { names: string[] }): JSX.Element {
  return (
    <fieldset>
      <legend>{labelOf(name)}</legend>
      {Object.entries(value).map(([hook, code]) => {
        const { [hook]: _, ...others } = value;
        return (
          <div class="item" key={hook}>
            <CodeField
              label={hook}
              text={String(code)}
              onInput={(text) => onChange({ ...value, [hook]: text })}
            />
            <IconButton label={`Remove ${hook}`} icon={X} onClick={() => onChange(others)} />
          </div>
        );
      })}
      <Select
        label="Add a hook"
        none="Add a hook…"
        value=""
        options={names.filter((hook) => !(hook in value))}
        onPick={(hook) => hook && onChange({ ...value, [hook]: "" })}
      />
    </fieldset>
  );
}

function CodeField({
  label,
  text,
  onInput,
}: {
  label: string;
  text: string;
  onInput(text: string): void;
}): JSX.Element {
  return (
    <div class="field">
      <span>{label}</span>
      <CodeEditor label={label} language="js" text={text} onInput={onInput} />
    </div>
  );
}

interface ValueProps {
  label: string;
  value: unknown;
  onChange(value: unknown): void;
}

export function JsonField({ label, value, onChange }: ValueProps): JSX.Element {
  const [text, type, fault] = useTyped(label, value, AS_JSON, onChange);
  return (
    <div class="field">
      <span>
        {label} <span class="meta">JSON</span>
      </span>
      <CodeEditor label={label} language="json" text={text} onInput={type} />
      {fault && (
        <p class="fault">
          This is not JSON yet, so it is not in the graph. Text needs double quotes. {fault}
        </p>
      )}
    </div>
  );
}

/** A number, a truth value or a text, told apart by how it is typed. */
export function Literal({
  label,
  value,
  placeholder,
  onChange,
}: ValueProps & { placeholder?: string }): JSX.Element {
  const [text, type] = useTyped(label, value, AS_LITERAL, (changed) =>
    onChange(changed === "" ? undefined : changed),
  );
  return (
    <Field label={label}>
      <input
        value={text}
        placeholder={placeholder}
        spellcheck={false}
        onInput={({ currentTarget }) => type(currentTarget.value)}
      />
    </Field>
  );
}
