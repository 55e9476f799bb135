import { Plus, Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Button, Check, Dialog, Field, IconButton, Tabs, TextInput } from "../../kit/controls";
import type { Workbench } from "../../workbench/state/workbench";
import { BLANK_MODEL, type NamedModel, NO_MODEL, type Settings } from "../settings";
import { isStillRemembered } from "../storage";
import { AgentsForm } from "./agents-form";
import { ModelForm } from "./model-form";
import { NumberField } from "./number-field";
import { ServersForm } from "./servers-form";
import { StorageForm } from "./storage-form";

const TABS = ["Models", "Agents", "Tools", "Storage"] as const;

export function SettingsDialog({ workbench }: { workbench: Workbench }): JSX.Element {
  const [form, setForm] = useState(workbench.settings.value);
  const [tab, setTab] = useState<(typeof TABS)[number]>("Models");
  const [index, setIndex] = useState(0);
  const [problem, setProblem] = useState<string>();
  const [chosen, setChosen] = useState<boolean>();
  const remembers = (): boolean =>
    chosen ?? isStillRemembered(workbench.options.storeName, workbench.settings.value);
  const { models } = form;
  const model = models[index] ?? BLANK_MODEL;
  const set = (change: Partial<Settings>): void => setForm((old) => ({ ...old, ...change }));
  const setModel = (change: Partial<NamedModel>): void =>
    setForm((old) => ({
      ...old,
      models: old.models.map((one, at) => (at === index ? { ...one, ...change } : one)),
    }));
  const rename = (name: string): void => {
    if (form.cheapModel === model.name) set({ cheapModel: name });
    setModel({ name });
  };
  const show = (list: NamedModel[], at: number): void => {
    set({ models: list });
    setIndex(at);
  };
  const close = (): void => {
    workbench.settingsOpen.value = false;
  };

  function save(): void {
    try {
      workbench.configure({ ...form, rememberKey: remembers() });
      close();
    } catch (error) {
      setProblem((error as Error).message);
    }
  }

  return (
    <Dialog title="Settings" confirm="Save" onConfirm={save} onClose={close}>
      <div class="views">
        <Tabs names={TABS} current={tab} onPick={setTab} />
      </div>
      {tab === "Models" && (
        <>
          <div class="chips">
            {models.map(({ name }, at) => (
              <button
                type="button"
                class="chip"
                key={at}
                aria-pressed={at === index}
                onClick={() => setIndex(at)}
              >
                {name || "unnamed"}
              </button>
            ))}
            <Button
              kind="quiet"
              label="Add a model"
              icon={Plus}
              onClick={() =>
                show(
                  [
                    ...models,
                    {
                      ...model,
                      ...NO_MODEL,
                      contextTokens: model.provider === "openai-compatible" ? model.contextTokens : 0,
                      name: `model${models.length + 1}`,
                    },
                  ],
                  models.length,
                )
              }
            />
          </div>
          {index > 0 && (
            <div class="joined">
              <Field label="Name, for graphs and agents">
                <TextInput required value={model.name} onText={rename} />
              </Field>
              <IconButton
                label="Remove this model"
                icon={Trash2}
                onClick={() => show(models.toSpliced(index, 1), 0)}
              />
            </div>
          )}
          <ModelForm key={index} model={model} canLogIn={workbench.options.ownsUrl} onChange={setModel} />
          <div class="pair">
            <NumberField
              required
              label="Token budget for a run"
              value={form.tokens || undefined}
              onChange={(tokens = 0) => set({ tokens })}
            />
            <NumberField
              isAmount
              min={0.0001}
              label="Limit for a run, in $"
              usual="None"
              value={form.dollars}
              onChange={(dollars) => set({ dollars })}
            />
          </div>
        </>
      )}
      {tab === "Agents" && <AgentsForm settings={form} onChange={set} />}
      {tab === "Tools" && <ServersForm servers={form.servers} onChange={(servers) => set({ servers })} />}
      {tab === "Storage" && workbench.store && (
        <StorageForm store={workbench.store} settings={form} onChange={set} />
      )}
      {(tab === "Models" || tab === "Tools") && (
        <div class="field">
          <Check label="Remember keys after this tab closes" checked={remembers()} onToggle={setChosen} />
          <p class="hint">A key goes only to its own endpoint, and is never saved in a run.</p>
        </div>
      )}
      {problem && (
        <p class="callout" data-tone="bad" role="alert">
          {problem}
        </p>
      )}
    </Dialog>
  );
}
