import { Plus, X } from "lucide-preact";
import type { JSX } from "preact";
import { useId, useState } from "preact/hooks";
import { type JsonObject, tryCondition } from "../../index";
import { Button, Field, IconButton, Select } from "../kit/controls";
import { JsonField, Literal } from "./form";

const OPERATORS = {
  "===": "is",
  "!==": "is not",
  ">": "is over",
  ">=": "is at least",
  "<": "is under",
  "<=": "is at most",
  "==": "is, loosely",
  "!=": "is not, loosely",
};

interface Test {
  path: string;
  operator: string;
  value: unknown;
}

interface Props {
  condition: unknown;
  /** Paths that the source's values are at. */
  paths: string[];
  onChange(condition: unknown): void;
}

/** A condition as rows, if it is no more than comparisons under one `and` or `or`. */
function testsOf(condition: unknown): [join: string, tests: Test[]] | undefined {
  if (condition == null) return ["and", []];
  const [[key, parts] = []] = Object.entries(condition);
  const isJoined = (key === "and" || key === "or") && Array.isArray(parts);
  const tests = (isJoined ? parts : [condition]).map((part: unknown) => {
    const [[operator = "", args] = []] = Object.entries(Object(part));
    const [left, value, more] = Array.isArray(args) ? args : [];
    const isSimple =
      Object.hasOwn(OPERATORS, operator) &&
      typeof left?.var === "string" &&
      Object(value) !== value &&
      more === undefined;
    return isSimple ? { path: left.var, operator, value } : undefined;
  });
  return tests.every((test) => test !== undefined) ? [isJoined ? key : "and", tests] : undefined;
}

export function ConditionBuilder({ condition, paths, onChange }: Props): JSX.Element {
  const listId = useId();
  const [join, tests] = testsOf(condition) ?? [];
  function set(changed: Test[], how = join): void {
    const rules = changed.map(({ path, operator, value }) => ({ [operator]: [{ var: path }, value ?? ""] }));
    onChange(rules.length > 1 ? { [how ?? "and"]: rules } : rules[0]);
  }
  return (
    <fieldset>
      <legend>Condition</legend>
      {tests?.length === 0 && <p class="hint">With none, this edge is taken when no earlier one is.</p>}
      {tests && tests.length > 1 && (
        <Select
          label="Join"
          value={join ?? "and"}
          options={{ and: "All of these", or: "Any of these" }}
          onPick={(how) => set(tests, how)}
        />
      )}
      {tests?.map((test, index) => {
        const change = (part: Partial<Test>): void => set(tests.with(index, { ...test, ...part }));
        return (
          <div class="item" key={index}>
            <div class="test">
              <Field label="Field">
                <input
                  list={listId}
                  value={test.path}
                  spellcheck={false}
                  onInput={({ currentTarget }) => change({ path: currentTarget.value })}
                />
              </Field>
              <Field label="Test">
                <Select
                  value={test.operator}
                  options={OPERATORS}
                  onPick={(operator) => change({ operator })}
                />
              </Field>
              <Literal
                label="Value"
                value={test.value === "" ? undefined : test.value}
                onChange={(value) => change({ value })}
              />
            </div>
            <IconButton label="Remove this test" icon={X} onClick={() => set(tests.toSpliced(index, 1))} />
          </div>
        );
      })}
      <datalist id={listId}>
        {paths.map((path) => (
          <option key={path} value={path} />
        ))}
      </datalist>
      {tests && (
        <Button
          kind="quiet"
          label="Add a test"
          icon={Plus}
          onClick={() => set([...tests, { path: paths[0] ?? "output.value", operator: "===", value: "" }])}
        />
      )}
      <details open={!tests}>
        <summary>As JSONLogic</summary>
        <JsonField label="Rule" value={condition} onChange={onChange} />
      </details>
      {condition != null && <Trial condition={condition} />}
    </fieldset>
  );
}

function Trial({ condition }: { condition: unknown }): JSX.Element {
  const [values, setValues] = useState<ReadonlyMap<string, unknown>>(new Map());
  const paths = new Set<string>();
  JSON.stringify(condition, (key, part) => {
    if (key === "var") paths.add(String([part].flat()[0]));
    return part;
  });
  let verdict: string;
  try {
    verdict = tryCondition(condition, nested(values)) ? "The edge is taken." : "The edge is not taken.";
  } catch (error) {
    verdict = (error as Error).message;
  }
  return (
    <div class="trial">
      {Array.from(paths, (path) => (
        <Literal
          key={path}
          label={`Try ${path}`}
          value={values.get(path)}
          onChange={(value) => setValues(new Map(values).set(path, value))}
        />
      ))}
      <output>{verdict}</output>
    </div>
  );
}

function nested(values: ReadonlyMap<string, unknown>): JsonObject {
  const root = Object.create(null);
  for (const [path, value] of values) {
    const keys = path.split(".");
    const last = keys.pop() as string;
    let level = root;
    for (const key of keys) level = level[key] = Object.assign(Object.create(null), level[key]);
    level[last] = value;
  }
  return root;
}
