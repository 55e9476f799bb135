import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { EFFORTS, type Effort, lookUpModel, type ModelFacts } from "../../../index";
import { Field, Select, TextInput } from "../../kit/controls";
import { isOnThisMachine, type NamedModel } from "../settings";
import { NumberField } from "./number-field";

interface Props {
  model: NamedModel;
  onChange(change: Partial<NamedModel>): void;
}

/** A model's rarer options, folded away. The price list is fetched only once they are opened. */
export function ModelOptions(props: Props): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="more" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Effort, output limit and price</summary>
      {isOpen && <Options {...props} />}
    </details>
  );
}

function Options({ model, onChange }: Props): JSX.Element {
  const { provider, model: name, baseUrl, region } = model;
  const [listed, setListed] = useState<ModelFacts>({});
  useEffect(() => {
    let isCurrent = true;
    const address = provider === "openai-compatible" ? baseUrl : undefined;
    lookUpModel({ provider, model: name, baseUrl: address, region }).then(
      (facts) => isCurrent && setListed(facts),
      () => {
        // Without the price list, the boxes say "Unknown".
      },
    );
    return () => {
      isCurrent = false;
    };
  }, [provider, name, baseUrl, region]);
  const price = isOnThisMachine(model) ? { input: 0, output: 0 } : listed.price;
  const isPriced = model.inputPrice !== undefined || model.outputPrice !== undefined;
  return (
    <>
      <div class="pair">
        <Field label="Effort of reasoning">
          <Select
            value={model.effort ?? ""}
            none="Default"
            options={EFFORTS}
            onPick={(effort) => onChange({ effort: (effort as Effort) || undefined })}
          />
        </Field>
        <NumberField
          label="Output limit, in tokens"
          value={model.maxOutputTokens}
          onChange={(maxOutputTokens) => onChange({ maxOutputTokens })}
        />
      </div>
      <div class="pair">
        {(["input", "output"] as const).map((side) => (
          <NumberField
            key={side}
            isAmount
            min={0}
            required={isPriced}
            label={`$ for a million ${side} tokens`}
            usual={price?.[side] ?? "Unknown"}
            value={model[`${side}Price`]}
            onChange={(dollars) => onChange({ [`${side}Price`]: dollars })}
          />
        ))}
      </div>
      {provider !== "wllama" && provider !== "openai-compatible" && (
        <NumberField
          label="Context size, in tokens"
          usual={listed.contextTokens ?? "Unknown"}
          value={model.contextTokens || undefined}
          onChange={(contextTokens = 0) => onChange({ contextTokens })}
        />
      )}
      <Field label="What it is good for" hint="Agents are told, so that they can choose among models.">
        <TextInput value={model.description ?? ""} onText={(description) => onChange({ description })} />
      </Field>
      <Field label="Provider options, as JSON">
        <TextInput
          placeholder='{ "top_k": 20 }'
          value={model.providerOptions ?? ""}
          onText={(providerOptions) => onChange({ providerOptions })}
        />
      </Field>
    </>
  );
}
