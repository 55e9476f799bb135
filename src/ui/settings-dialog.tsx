import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Provider } from "../index";
import { Dialog } from "./controls";
import { PROVIDER_NAMES, type Settings } from "./settings";
import type { Workbench } from "./workbench";

export function SettingsDialog({ bench }: { bench: Workbench }): JSX.Element {
  const [form, setForm] = useState(bench.settings.value);
  const [problem, setProblem] = useState<string>();
  const isLocal = form.provider === "openai-compatible";
  const set = (change: Partial<Settings>): void => setForm((old) => ({ ...old, ...change }));
  const close = (): void => {
    bench.settingsOpen.value = false;
  };

  /** A key was entered for one endpoint, and does not follow to another. */
  function setBaseUrl(baseUrl: string): void {
    const saved = bench.settings.value;
    const moved = URL.parse(baseUrl)?.origin !== URL.parse(saved.baseUrl)?.origin;
    set({ baseUrl, apiKey: moved && form.apiKey === saved.apiKey ? "" : form.apiKey });
  }

  function save(): void {
    try {
      bench.configure(form);
      close();
    } catch (error) {
      setProblem((error as Error).message.replace('The model "default"', "The model"));
    }
  }

  return (
    <Dialog title="Settings" confirm="Save" onConfirm={save} onClose={close}>
      <Field label="Provider">
        <select
          value={form.provider}
          onInput={({ currentTarget }) =>
            set({ provider: currentTarget.value as Provider, apiKey: "", model: "" })
          }
        >
          {Object.entries(PROVIDER_NAMES).map(([id, name]) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
      </Field>
      {isLocal && (
        <Field
          label="Base URL"
          hint="The server must allow this page: OLLAMA_ORIGINS for Ollama, the CORS switch in LM Studio."
        >
          <input
            type="url"
            required
            placeholder="http://localhost:11434/v1"
            value={form.baseUrl}
            onInput={({ currentTarget }) => setBaseUrl(currentTarget.value)}
          />
        </Field>
      )}
      {form.provider === "bedrock" && (
        <Field label="Region">
          <input
            required
            pattern="[a-z0-9\-]+"
            value={form.region}
            onInput={({ currentTarget }) => set({ region: currentTarget.value })}
          />
        </Field>
      )}
      <Field label="Model" hint="Its name as the provider spells it.">
        <input
          required
          spellcheck={false}
          value={form.model}
          onInput={({ currentTarget }) => set({ model: currentTarget.value })}
        />
      </Field>
      <Field
        label="API key"
        hint={`${isLocal ? "Most local servers need none. " : ""}It goes only to this endpoint, and is never saved in a run.`}
      >
        <input
          type="password"
          required={!isLocal}
          autocomplete="off"
          value={form.apiKey}
          onInput={({ currentTarget }) => set({ apiKey: currentTarget.value })}
        />
      </Field>
      <label class="check">
        <input
          type="checkbox"
          checked={form.rememberKey}
          onInput={({ currentTarget }) => set({ rememberKey: currentTarget.checked })}
        />
        Remember the key after this tab closes
      </label>
      {isLocal && (
        <Field
          label="Context size, in tokens"
          hint="Give it if the server drops what does not fit, as Ollama does past 4,096 by default."
        >
          <input
            type="number"
            min={1}
            value={form.contextTokens || ""}
            onInput={({ currentTarget }) => set({ contextTokens: Number(currentTarget.value) })}
          />
        </Field>
      )}
      <Field label="Token budget for a run">
        <input
          type="number"
          required
          min={1}
          value={form.tokens || ""}
          onInput={({ currentTarget }) => set({ tokens: Number(currentTarget.value) })}
        />
      </Field>
      {problem && (
        <p class="callout" data-tone="bad" role="alert">
          {problem}
        </p>
      )}
    </Dialog>
  );
}

function Field({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class="field">
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the control is the child. */}
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <p class="hint">{hint}</p>}
    </div>
  );
}
