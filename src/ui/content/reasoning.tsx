// What is folded away in a transcript: a model's reasoning, and the summary of turns that no longer fit its context.
import type { JSX } from "preact";
import type { RunEvent, Summary } from "../../index";
import { Fold } from "../kit/controls";
import { LongText } from "./code";

/** The reasoning in the replies to a node's model calls. */
export function reasoningIn(events: readonly RunEvent[]): string {
  const texts = events.map(
    (event) => event.type === "call_ended" && event.model && Object(event.value).reasoning,
  );
  return texts.filter((text) => typeof text === "string").join("\n\n");
}

export function Reasoning({ text }: { text?: string }): JSX.Element | null {
  return text ? <Fold label="Reasoning">{() => <LongText class="prose" text={text} />}</Fold> : null;
}

export function Summarised({ summary }: { summary?: Summary }): JSX.Element | null {
  if (!summary) return null;
  return (
    <div part="summary">
      <p class="divider">Earlier turns were summarised to fit the model’s context</p>
      <Fold label="What the model keeps of them">
        {() => <LongText class="prose" text={summary.message.content} />}
      </Fold>
    </div>
  );
}
