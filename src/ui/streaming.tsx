import type { JSX } from "preact";
import { Markdown } from "./markdown";

/** A reply that is on its way. */
export function Streaming({ text }: { text?: string }): JSX.Element {
  return text ? <Markdown text={text} /> : <p class="activity">Thinking…</p>;
}
