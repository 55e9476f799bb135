import type { JSX } from "preact";
import { Markdown } from "../../content/markdown";
import { Reasoning } from "../../content/reasoning";
import type { Stream } from "../../state/streams";

/** Replies that are on their way, each by itself. */
export function Streaming({ streams }: { streams: Stream[] }): JSX.Element {
  return (
    <>
      {streams.map(({ callId, text, reasoning }) => (
        <div class="stream" key={callId}>
          <Reasoning text={reasoning} />
          {text && <Markdown text={text} />}
        </div>
      ))}
      {!streams.some(({ text }) => text) && <p class="activity">Thinking…</p>}
    </>
  );
}
