import type { JSX } from "preact";
import type { Exchange } from "../../../index";
import { Code, LongText } from "../../content/code";
import { Fold } from "../../kit/controls";
import { asText, plural } from "../../kit/format";
import type { OpenRun } from "../../state/open-run";

const MAX_MESSAGES = 200;

/** What models were sent in one turn or firing, to the letter, and what they answered. */
export function Exchanges({
  openRun: { frontend, view },
  id,
}: {
  openRun: OpenRun;
  id: string;
}): JSX.Element {
  const exchanges = (): Exchange[] => frontend.flowFor(view.peek()).exchanges(view.peek(), id);
  return (
    <Fold label="Exact prompt">
      {() => exchanges().map((exchange, index) => <Call key={index} {...exchange} />)}
    </Fold>
  );
}

function Call({ request: { agentId: _, messages, tools, ...options }, reply }: Exchange): JSX.Element {
  const shown = [
    ...messages.slice(-MAX_MESSAGES),
    ...(reply
      ? [
          {
            role: `reply of ${reply.model}${reply.reused ? ", reused" : ""}`,
            content: reply.text,
            toolCalls: reply.toolCalls,
          },
        ]
      : []),
  ];
  const rest = asText({ ...options, ...(tools.length > 0 && { tools }) } as never);
  return (
    <div class="exchange">
      {messages.length > MAX_MESSAGES && (
        <p class="divider">{plural(messages.length - MAX_MESSAGES, "earlier message")}</p>
      )}
      {shown.map(({ role, content, toolCalls }, index) => (
        <div key={index}>
          <span class="meta">{role}</span>
          {content && <LongText text={content} />}
          {toolCalls && <Code text={asText(toolCalls as never)} />}
        </div>
      ))}
      {rest !== "{}" && <Code text={rest} />}
    </div>
  );
}
