import type { JSX } from "preact";
import { DEFAULT_AGENT_LIMITS, DEFAULT_MAX_CONCURRENCY } from "../../../index";
import { Field, Select } from "../../kit/controls";
import type { Settings } from "../settings";
import { NumberField } from "./number-field";

export function AgentsForm({
  settings,
  onChange,
}: {
  settings: Settings;
  onChange(change: Partial<Settings>): void;
}): JSX.Element {
  const others = settings.models.slice(1).map(({ name }) => name);
  return (
    <>
      <Field label="Standing instructions" hint="Every agent is told these, beside its task.">
        <textarea
          rows={4}
          placeholder="Amounts are in cents. Answer in German."
          value={settings.instructions ?? ""}
          onInput={({ currentTarget }) => onChange({ instructions: currentTarget.value })}
        />
      </Field>
      <Field
        label="Cheaper model"
        hint={`Queries and sub-agents use it unless they name another.${others[0] ? "" : " Add one under Models first."}`}
      >
        <Select
          value={others.find((name) => name === settings.cheapModel) ?? ""}
          none="The agent’s own"
          options={others}
          onPick={(cheapModel) => onChange({ cheapModel })}
        />
      </Field>
      <div class="pair">
        <NumberField
          label="Turns for each question"
          usual={DEFAULT_AGENT_LIMITS.maxIters}
          value={settings.maxIters}
          onChange={(maxIters) => onChange({ maxIters })}
        />
        <NumberField
          label="Levels of sub-agents"
          min={0}
          usual={DEFAULT_AGENT_LIMITS.maxDepth}
          value={settings.maxDepth}
          onChange={(maxDepth) => onChange({ maxDepth })}
        />
      </div>
      <NumberField
        label="Calls at once"
        usual={DEFAULT_MAX_CONCURRENCY}
        value={settings.maxConcurrency}
        onChange={(maxConcurrency) => onChange({ maxConcurrency })}
      />
    </>
  );
}
