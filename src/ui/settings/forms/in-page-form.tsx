import { signal } from "@preact/signals";
import { Download, FolderOpen, Trash2, X } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import {
  type CachedModel,
  DEFAULT_WLLAMA_CONTEXT_TOKENS,
  formatBytes,
  openModelCache,
  testModel,
} from "../../../index";
import { Button, Field, FileButton, IconButton, Select, TextInput } from "../../kit/controls";
import { DownloadBar } from "../model-download";
import { IN_PAGE_MODELS } from "../presets";
import { configOf, type NamedModel } from "../settings";
import { useReport } from "./report";

interface Props {
  model: NamedModel;
  onChange(change: Partial<NamedModel>): void;
}

/** A download outlasts the form, so that saving the settings does not waste it. */
const loading = signal<AbortController | undefined>(undefined);

/** Chooses, fetches and deletes the models that run in the page. */
export function InPageForm({ model, onChange }: Props): JSX.Element {
  const [report, attempt] = useReport();
  const [cached, setCached] = useState<CachedModel[]>([]);
  const refresh = async (): Promise<void> => setCached(await (await openModelCache()).list());
  useEffect(() => {
    refresh().catch(() => {
      // Where the browser has no cache for models, pressing a button says why.
    });
  }, [loading.value]);

  async function load(name: string): Promise<string> {
    loading.value = new AbortController();
    try {
      await testModel(configOf({ ...model, model: name }), loading.value);
      return "The model answered. It is on this device, and needs no connection.";
    } finally {
      loading.value = undefined;
    }
  }
  async function pick(file: File): Promise<string> {
    const name = await (await openModelCache()).add(file);
    onChange({ model: name });
    return load(name);
  }
  const remove = (name: string) =>
    attempt(async () => {
      await (await openModelCache()).delete(name);
      await refresh();
      return "It is deleted.";
    });

  const offered = {
    ...Object.fromEntries(cached.filter(({ complete }) => complete).map(({ name }) => [name, fileOf(name)])),
    ...IN_PAGE_MODELS,
  };
  return (
    <>
      <Field label="Suggestions">
        <Select
          value={Object.hasOwn(offered, model.model) ? model.model : ""}
          options={offered}
          none="Choose one, or name another below"
          onPick={(name) => onChange({ model: name })}
        />
      </Field>
      <Field
        label="Model"
        hint="A Hugging Face name or a URL, of up to 2 GB. Small models are slow here, and often wrong."
      >
        <TextInput
          placeholder="owner/repository/file.gguf"
          value={model.model}
          onText={(name) => onChange({ model: name })}
        />
      </Field>
      {loading.value ? (
        <div class="beside">
          <DownloadBar />
          <IconButton
            label="Stop loading"
            icon={X}
            onClick={() => loading.value?.abort(new Error("It was stopped."))}
          />
        </div>
      ) : (
        <>
          <div class="chips">
            <Button
              label="Download and test"
              icon={Download}
              disabled={!model.model.trim()}
              onClick={attempt(() => load(model.model))}
            />
            <FileButton
              label="Pick a file"
              icon={FolderOpen}
              accept=".gguf"
              onFiles={([file]) => file && attempt(() => pick(file))()}
            />
          </div>
          {report}
        </>
      )}
      {cached.length > 0 && (
        <fieldset>
          <legend>On this device</legend>
          {cached.map(({ name, bytes, complete }) => (
            <div class="beside" key={name}>
              <span class="title" title={name}>
                {complete ? fileOf(name) : "An unfinished download"}
              </span>
              <span class="meta">{formatBytes(bytes)}</span>
              <IconButton label={`Delete ${fileOf(name)}`} icon={Trash2} onClick={remove(name)} />
            </div>
          ))}
        </fieldset>
      )}
      <Field label="Context size, in tokens">
        <TextInput
          type="number"
          min={1}
          placeholder={String(DEFAULT_WLLAMA_CONTEXT_TOKENS)}
          value={`${model.contextTokens || ""}`}
          onText={(text) => onChange({ contextTokens: Number(text) })}
        />
      </Field>
    </>
  );
}

const fileOf = (name: string): string => name.slice(name.lastIndexOf("/") + 1);
