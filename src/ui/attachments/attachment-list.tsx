import { CircleStop, X } from "lucide-preact";
import type { JSX } from "preact";
import { IconButton } from "../kit/controls";
import { FileChip } from "../workspace/file-chip";
import { useViewer } from "../workspace/viewing";
import type { Attachment, Attachments } from "./attachments";
import { Refusal } from "./refusal";

interface Props {
  attachments: Attachments;
  /** Shows only the file for this input of a graph. Without it, those that go by their own names are shown. */
  port?: string;
}

/** The files that have been added, a chip each, and below them what could not be read. */
export function AttachmentList({ attachments, port }: Props): JSX.Element {
  const shown = attachments.all.value.filter((attachment) => attachment.port === port);
  return (
    <div class="attachments">
      {shown.map((one) => !one.error && <Chip key={one} attachment={one} attachments={attachments} />)}
      {shown.map(
        (one) =>
          (one.error || one.oddLine) && <Refusal key={one} attachment={one} attachments={attachments} />,
      )}
    </div>
  );
}

function Chip({
  attachment,
  attachments,
}: {
  attachment: Attachment;
  attachments: Attachments;
}): JSX.Element {
  const viewer = useViewer();
  const { name } = attachment.picked;
  const { input } = attachment;
  const state = attachment.state.value;
  const remove = (): void => attachments.remove(attachment);
  return input ? (
    <FileChip name={name} input={input} onOpen={() => viewer.openInput(input)}>
      <IconButton label={`Remove ${name}`} icon={X} onClick={remove} />
    </FileChip>
  ) : (
    <FileChip name={name}>
      <progress
        aria-label={`Reading ${name}`}
        value={(state.kind === "reading" && state.share) || undefined}
      />
      <IconButton label={`Stop reading ${name}`} icon={CircleStop} onClick={remove} />
    </FileChip>
  );
}
