import { Copy, Download } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Graph } from "../../index";
import { Button, Dialog, Field } from "../kit/controls";
import { download } from "../kit/download";
import { linkTo } from "../sharing/link";

export function ShareDialog({
  graph,
  hasLinks,
  onClose,
}: {
  graph: Graph;
  hasLinks: boolean;
  onClose(): void;
}): JSX.Element {
  const link = useMemo(() => (hasLinks ? linkTo(graph) : undefined), [graph]);
  const file = (): Blob =>
    new Blob([JSON.stringify({ format_version: 1, ...graph }, null, 2)], { type: "application/json" });
  return (
    <Dialog title="Share this graph" onClose={onClose}>
      <p class="hint">
        It goes with its inputs, and with no key or endpoint. Whoever opens it decides whether it runs.
      </p>
      <Button
        label="Download the file"
        icon={Download}
        onClick={() => download(file(), `${graph.name || "graph"}.json`)}
      />
      {link && <Copyable label="Link" text={link} />}
      {link && <Copyable label="Embed" text={embedding(link)} />}
      {hasLinks && !link && <p class="hint">It is too large for a link.</p>}
    </Dialog>
  );
}

/** The site serves its elements too, and the link carries the graph. */
function embedding(link: string): string {
  const script = new URL("elements.js", link).href;
  const graph = new URL(link).hash;
  return `<script type="module" src="${script.replaceAll("&", "&amp;")}"></script><tabloom-run src="${graph}"></tabloom-run>`;
}

function Copyable({ label, text }: { label: string; text: string }): JSX.Element {
  const [verb, setVerb] = useState("Copy");
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(text).then(
      () => setVerb("Copied"),
      () => setVerb("Copy it by hand"),
    );
  return (
    <div class="joined">
      <Field label={label}>
        <input readOnly value={text} onFocus={({ currentTarget }) => currentTarget.select()} />
      </Field>
      <Button label={verb} icon={Copy} onClick={copy} />
    </div>
  );
}
