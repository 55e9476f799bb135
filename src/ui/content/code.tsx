import { Download } from "lucide-preact";
import type { JSX } from "preact";
import { type ParseOptions, parse } from "sugar-high/core";
import * as javascript from "sugar-high/lang/javascript";
import { Button } from "../kit/controls";
import { download } from "../kit/download";
import { formatCount } from "../kit/format";

/** Longer texts are neither coloured nor shown whole. */
export const MAX_SHOWN = 20_000;

const COLOURED = ["keyword", "string", "class", "comment"];

export function Code({ text }: { text: string }): JSX.Element {
  if (text.length > MAX_SHOWN) return <LongText text={text} class="code" />;
  const tokens = parse(text, javascript as ParseOptions).lines.flatMap((line, index) => [
    ...(index > 0 ? [{ type: "break", value: "\n" }] : []),
    ...line.tokens,
  ]);
  return (
    <pre class="code">
      {tokens.map(({ type, value }) => (COLOURED.includes(type) ? <span class={type}>{value}</span> : value))}
    </pre>
  );
}

export function LongText({ text, class: className }: { text: string; class?: string }): JSX.Element {
  return (
    <>
      <pre class={className}>{text.slice(0, MAX_SHOWN)}</pre>
      {text.length > MAX_SHOWN && (
        <Button
          label={`Download all ${formatCount(text.length)} characters`}
          icon={Download}
          onClick={() => download(new Blob([text]), "text.txt")}
        />
      )}
    </>
  );
}
