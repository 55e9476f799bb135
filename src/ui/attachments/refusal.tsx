import { X } from "lucide-preact";
import type { JSX } from "preact";
import { TabloomError } from "../../index";
import { IconButton } from "../kit/controls";
import { formatNumber } from "../kit/format";
import type { Attachment, Attachments } from "./attachments";

/** The encodings that are offered, by the label that names each in a media type. */
const ENCODINGS = {
  "windows-1252": "Western European",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  shift_jis: "Japanese",
  gb18030: "Simplified Chinese",
  big5: "Traditional Chinese",
  "euc-kr": "Korean",
};
const SAMPLE_LENGTH = 80;

/** Why a file, or some of a folder, was not read. Where an encoding is in doubt, it is chosen by how a line looks. */
export function Refusal({
  attachment,
  attachments,
}: {
  attachment: Attachment;
  attachments: Attachments;
}): JSX.Element {
  const { error, oddLine, picked } = attachment;
  return (
    <div class="callout refusal" data-tone={oddLine ? "asking" : "bad"}>
      <p role="alert">{describe(attachment)}</p>
      {error && (
        <IconButton label={`Remove ${picked.name}`} icon={X} onClick={() => attachments.remove(attachment)} />
      )}
      {oddLine && (
        <div class="encodings">
          {readingsOf(oddLine.bytes).map(({ charset, label, text }) => (
            <button
              type="button"
              class="row"
              key={charset}
              onClick={() => attachments.decode(attachment, charset)}
            >
              <code class="title">{text}</code>
              <span class="meta">{label}</span>
            </button>
          ))}
        </div>
      )}
    </div>
  );
}

function describe({ picked: { name, chosen }, error, oddLine }: Attachment): string {
  if (!error)
    return `Some files in ${name} are not UTF-8 text, and are unread. To read them, choose the encoding in which this line looks right.`;
  if (oddLine && chosen)
    return `Not all of ${name} is valid ${chosen.charset}. Choose another encoding, or save it again as UTF-8.`;
  if (oddLine)
    return `${name} is not UTF-8 text. Choose the encoding in which its line ${formatNumber(oddLine.number)} looks right, or save it again as UTF-8.`;
  return error instanceof TabloomError ? error.message : `${name} could not be read. ${error.message}`;
}

/** A line in each encoding that has characters for its bytes, and in UTF-8 with marks for what it lacks. */
function readingsOf(bytes: Uint8Array): { charset: string; label: string; text: string }[] {
  const sampleIn = (charset: string): string => {
    // The line may have been cut in the middle of a character, which `stream` leaves out.
    const text = new TextDecoder(charset).decode(bytes, { stream: bytes.length > SAMPLE_LENGTH });
    const from = Math.max(0, text.search(/[^\0-\x7f]/) - SAMPLE_LENGTH / 4);
    return (from > 0 ? "…" : "") + text.slice(from, from + SAMPLE_LENGTH);
  };
  return [
    ...Object.entries(ENCODINGS)
      .map(([charset, script]) => ({ charset, label: `${script} (${charset})`, text: sampleIn(charset) }))
      .filter(({ text }) => !text.includes("\ufffd")),
    { charset: "utf-8;errors=replace", label: "UTF-8, replacing what is not", text: sampleIn("utf-8") },
  ];
}
