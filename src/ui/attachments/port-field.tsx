import type { ComponentChildren, JSX } from "preact";
import { AddButtons } from "./add-buttons";
import { AttachmentList } from "./attachment-list";
import type { Attachments } from "./attachments";
import { takingFiles } from "./dropping";
import type { Picked } from "./picked";

interface Props {
  port: string;
  attachments: Attachments;
  frontend: { attempt(action: () => unknown): unknown };
  /** The field in which a value is typed. It gives way to a file. An input whose example is a file has none. */
  children?: ComponentChildren;
}

/** One of a graph's inputs, which takes a file or a folder in place of a typed value. */
export function PortField({ port, attachments, frontend, children }: Props): JSX.Element {
  const fill = (picked: Picked[]): unknown => frontend.attempt(() => attachments.fill(port, picked));
  const hasFile = attachments.kept.value.some((attachment) => attachment.port === port);
  return (
    <div class="port-field" {...takingFiles(fill)}>
      {(!hasFile && children) || (
        <div class="field">
          <span>{port}</span>
          {!hasFile && <p class="hint">The graph’s own example, unless you add a file.</p>}
        </div>
      )}
      <div class="actions">
        <AddButtons compact port={port} onPicked={fill} />
      </div>
      <AttachmentList attachments={attachments} port={port} />
    </div>
  );
}

/**
 * Takes files that were dropped on a graph, and not on one of its inputs. A single one goes to the input of its name,
 * or else to the first that is `vacant` and has no file, or replaces the file of the only one. Any others are inputs under their own names.
 */
export function addToGraph(
  attachments: Attachments,
  picked: Picked[],
  ports: string[],
  vacant: string[],
): void {
  const filled = attachments.kept.value.map(({ port }) => port);
  const free = vacant.find((port) => !filled.includes(port)) ?? (vacant.length === 1 ? vacant[0] : undefined);
  const spare = picked.length === 1 ? free : undefined;
  for (const one of picked) {
    const port = ports.includes(one.name) ? one.name : spare;
    if (port === undefined) attachments.add([one]);
    else attachments.fill(port, [one]);
  }
}
