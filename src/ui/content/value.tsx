import type { JSX } from "preact";
import { useContext } from "preact/hooks";
import type { Json, Run } from "../../index";
import { asText } from "../kit/format";
import { RunFileChips, referencesIn, ShownRun } from "../workspace/run-files";
import { Code, LongText } from "./code";
import { EntryCard } from "./entry-card";
import { FailedItems } from "./failed-items";

/** An image that a value holds as data is shown, and a file is a chip. Nothing is ever fetched. */
export function Value({ value }: { value: Json }): JSX.Element {
  const files = useContext(ShownRun)?.inputFiles ?? [];
  const references = referencesIn(value, files);
  if (references)
    return (
      <div class="chips">
        <RunFileChips references={references} />
      </div>
    );
  const fields = typeof value === "object" && !Array.isArray(value) ? value : null;
  if (fields && files.length > 0 && Object.values(fields).some((field) => referencesIn(field, files)))
    return <Values values={fields} />;
  const items = [value].flat();
  const images = items.filter(
    (item): item is string =>
      typeof item === "string" && /^data:image\/(png|jpeg|gif|webp);base64,/.test(item),
  );
  if (images.length > 0 && images.length === items.length) {
    return (
      <div class="chips">
        {images.slice(0, 24).map((source) => (
          <img key={source} src={source} alt="What the node gave" />
        ))}
      </div>
    );
  }
  return typeof value === "string" ? <LongText text={value} /> : <Code text={asText(value)} />;
}

/** Values by name, a card each. A text that goes by several names is shown once. */
export function Values({ values }: { values: Record<string, Json> }): JSX.Element {
  const groups = Map.groupBy(Object.entries(values), ([name, value]) =>
    typeof value === "string" && value ? value : [name],
  );
  return (
    <>
      {Array.from(groups.values(), (same) => {
        const label = same.map(([name]) => name).join(", ");
        return <Labelled key={label} label={label} value={same[0]?.[1] ?? null} />;
      })}
    </>
  );
}

function Labelled({ label, value }: { label: string; value: Json }): JSX.Element {
  return (
    <EntryCard kind="output" label={label}>
      <Value value={value} />
    </EntryCard>
  );
}

/** A completed run's result, with whatever failed on the way to it. */
export function Result({ view, label = "Result" }: { view: Run; label?: string }): JSX.Element {
  return (
    <>
      <EntryCard kind="answer" label={label}>
        <Value value={view.result() ?? null} />
      </EntryCard>
      <FailedItems view={view} />
    </>
  );
}
