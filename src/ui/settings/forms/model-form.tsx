import { List, LogIn, PlugZap } from "lucide-preact";
import type { JSX } from "preact";
import { useId, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { listModels, type Provider, testModel } from "../../../index";
import { Button, Field, Select, TextInput } from "../../kit/controls";
import { plural } from "../../kit/format";
import { logIn } from "../openrouter";
import { LOCAL_SERVERS } from "../presets";
import { configOf, keyAfterMove, type NamedModel, NO_MODEL, PROVIDER_NAMES } from "../settings";
import { InPageForm } from "./in-page-form";
import { ModelOptions } from "./model-options";
import { NumberField } from "./number-field";
import { useReport } from "./report";

interface Props {
  model: NamedModel;
  canLogIn: boolean;
  onChange(change: Partial<NamedModel>): void;
}

export function ModelForm(props: Props): JSX.Element {
  const { model, onChange } = props;
  return (
    <>
      <Field label="Provider">
        <Select
          value={model.provider}
          options={PROVIDER_NAMES}
          onPick={(picked) => onChange({ provider: picked as Provider, apiKey: "", ...NO_MODEL })}
        />
      </Field>
      {model.provider === "wllama" ? (
        <InPageForm model={model} onChange={onChange} />
      ) : (
        <EndpointForm {...props} />
      )}
      <ModelOptions model={model} onChange={onChange} />
    </>
  );
}

function EndpointForm({ model, canLogIn, onChange }: Props): JSX.Element {
  const [report, attempt] = useReport();
  const [offered, setOffered] = useState<string[]>([]);
  const listId = useId();
  const { provider, baseUrl, apiKey } = model;
  const isLocal = provider === "openai-compatible";
  const preset = LOCAL_SERVERS.find((server) => server.baseUrl === baseUrl);
  const moveTo = (url: string, more?: Partial<NamedModel>): void =>
    onChange({ baseUrl: url, apiKey: keyAfterMove(apiKey, baseUrl, url), ...more });
  // A login that is still open must not put its key in another provider's box.
  const closed = useMemo(() => new AbortController(), [provider]);
  useLayoutEffect(() => () => closed.abort(), [closed]);

  const list = attempt(async () => {
    const names = await listModels(configOf(model));
    setOffered(names);
    return `The Model box now suggests ${plural(names.length, "model")}.`;
  });
  const test = attempt(() => testModel(configOf(model)).then(() => "The model answered."));
  const login = attempt(async () => {
    onChange({ apiKey: await logIn(closed.signal) });
    return "OpenRouter gave a key.";
  });

  return (
    <>
      {isLocal && (
        <div class="chips">
          {LOCAL_SERVERS.map((server) => (
            <button
              type="button"
              class="chip"
              key={server.name}
              aria-pressed={server === preset}
              onClick={() => moveTo(server.baseUrl, { contextTokens: server.contextTokens })}
            >
              {server.name}
            </button>
          ))}
        </div>
      )}
      {isLocal && (
        <Field
          label="Base URL"
          hint={
            preset?.hint(location.origin) ??
            `Pick a server above, or give any other that allows ${location.origin} (CORS).`
          }
        >
          <TextInput
            type="url"
            required
            placeholder="http://localhost:11434/v1"
            value={baseUrl}
            onText={moveTo}
          />
        </Field>
      )}
      {provider === "bedrock" && (
        <Field label="Region">
          <TextInput
            required
            pattern="[a-z0-9\-]+"
            value={model.region}
            onText={(region) => onChange({ region })}
          />
        </Field>
      )}
      <div class="joined">
        <Field label="API key">
          <TextInput
            type="password"
            autocomplete="off"
            placeholder={isLocal ? "Most local servers need none" : ""}
            value={apiKey}
            onText={(text) => onChange({ apiKey: text })}
          />
        </Field>
        {provider === "openrouter" && canLogIn && <Button label="Log in" icon={LogIn} onClick={login} />}
      </div>
      <div class="joined">
        <Field label="Model">
          <TextInput
            list={listId}
            placeholder="As the provider spells it"
            value={model.model}
            onText={(name) => onChange({ model: name })}
          />
        </Field>
        {provider !== "bedrock" && <Button label="List" icon={List} onClick={list} />}
        <Button label="Test" icon={PlugZap} onClick={test} />
        <datalist id={listId}>
          {offered.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      </div>
      {report}
      {isLocal && (
        <NumberField
          label="Context size, in tokens"
          hint="Give it if the server drops what does not fit, as Ollama does past 4,096 by default."
          value={model.contextTokens || undefined}
          onChange={(contextTokens = 0) => onChange({ contextTokens })}
        />
      )}
    </>
  );
}
