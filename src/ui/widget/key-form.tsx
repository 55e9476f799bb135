import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Flow } from "../../index";
import { submitting } from "../kit/controls";
import { ModelForm } from "../settings/forms/model-form";
import { useReport } from "../settings/forms/report";
import { BLANK_MODEL, configOf, type NamedModel } from "../settings/settings";
import type { Widget } from "./widget";

/** What each element's visitor has entered, for when they open the form again. */
const entered = new WeakMap<Widget, NamedModel>();

/** Asks the visitor for a model, where the host page gives none. */
export function KeyForm({ widget }: { widget: Widget }): JSX.Element {
  const [model, setModel] = useState(entered.get(widget) ?? BLANK_MODEL);
  const [report, attempt] = useReport();
  const close = (): void => {
    widget.settingsOpen.value = false;
  };
  const use = attempt(async () => {
    const config = configOf(model);
    // A Flow refuses a model that could never be called.
    new Flow({ model: config }).dispose();
    entered.set(widget, model);
    widget.ownModel.value = config;
    close();
    if (widget.run?.failure?.code === "LLM_FAILED") widget.attempt(() => widget.openRun.value?.drive());
    return "";
  });
  return (
    <form
      onKeyDown={({ key }) => key === "Escape" && close()}
      class="sheet"
      part="key"
      aria-label="Choose a model"
      onSubmit={submitting(use)}
    >
      <h2>Choose a model</h2>
      <p class="hint">
        Your key is sent only to its provider, and is forgotten when this page closes. The page’s own scripts
        could read it, so give it only to a site that you trust.
      </p>
      <ModelForm
        model={model}
        canLogIn={false}
        onChange={(change) => setModel((old) => ({ ...old, ...change }))}
      />
      {report}
      <footer>
        <button type="button" onClick={close}>
          Cancel
        </button>
        <button type="submit" class="primary">
          Use this model
        </button>
      </footer>
    </form>
  );
}
