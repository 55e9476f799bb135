import { CircleAlert, Paperclip, Pencil, X } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { NodeEnded, Run, RunEvent, UserMessage } from "../../../index";
import { useFileBox } from "../../attachments/dropping";
import { looseFilesOf } from "../../attachments/picked";
import { LongText } from "../../content/code";
import { EntryCard } from "../../content/entry-card";
import { FailedItems } from "../../content/failed-items";
import { Markdown } from "../../content/markdown";
import { Reasoning, reasoningIn, Summarised } from "../../content/reasoning";
import { Value } from "../../content/value";
import { Button, FileButton, IconButton, Scroll, submitOnEnter, submitting } from "../../kit/controls";
import { Earlier, PAGE } from "../../kit/earlier";
import { useFollowing } from "../../kit/following";
import type { OpenRun } from "../../state/open-run";
import { EditDialog } from "../parts/edit-dialog";
import { Streaming } from "../parts/streaming";

function isSaid(event: RunEvent): event is UserMessage | NodeEnded {
  return (
    event.type === "user_message" || (event.type === "node_ended" && event.handover?.reply !== undefined)
  );
}

/** The messages whose turn failed or was stopped, and has not been taken up again. */
function unansweredIn({ events, failure }: Run): Set<RunEvent> {
  const turns = events.filter(({ type }) => type === "user_message" || type === "turn_ended");
  const isCutOff = (next?: RunEvent): boolean =>
    next ? next.type === "user_message" : failure !== undefined;
  return new Set(turns.filter((event, index) => event.type === "user_message" && isCutOff(turns[index + 1])));
}

/** A conversation as its user sees it. Editing a message makes a branch. */
export function Chat({ openRun }: { openRun: OpenRun }): JSX.Element {
  const view = openRun.view.value;
  const said = view.events.filter(isSaid);
  const unanswered = unansweredIn(view);
  const [shown, setShown] = useState(PAGE);
  const [editing, setEditing] = useState<UserMessage>();
  const { scroller, content, onScroll } = useFollowing();
  const isLive = openRun.isLive.value;
  return (
    <section class="panel chat" aria-label="Conversation">
      <Scroll scroller={scroller} onScroll={onScroll}>
        <div ref={content} class="transcript" part="transcript">
          {said.length === 0 && !isLive && (
            <p class="hint">{String(view.graph?.description ?? "")} Say something to begin.</p>
          )}
          <Earlier count={said.length - shown} noun="message" onShow={() => setShown(shown + PAGE)} />
          {said.slice(-shown).map((event) => (
            <Said
              key={event.id}
              event={event}
              view={view}
              isUnanswered={unanswered.has(event)}
              onEdit={setEditing}
            />
          ))}
          {!isLive && (
            <FailedItems
              view={view}
              shown={said.flatMap((event) => (event.type === "node_ended" && event.incomplete) || [])}
            />
          )}
          {isLive && <Streaming streams={openRun.streams.shown.value.slice(-1)} />}
          {view.status === "COMPLETED" && <p class="divider">The conversation has ended</p>}
        </div>
      </Scroll>
      {view.status !== "COMPLETED" && (
        <MessageBox openRun={openRun} turn={said.filter(({ type }) => type === "user_message").length} />
      )}
      {editing && <EditDialog openRun={openRun} event={editing} onClose={() => setEditing(undefined)} />}
    </section>
  );
}

function Said({
  event,
  view,
  isUnanswered,
  onEdit,
}: {
  event: UserMessage | NodeEnded;
  view: Run;
  isUnanswered: boolean;
  onEdit(event: UserMessage): void;
}): JSX.Element {
  return useMemo(
    () =>
      event.type === "user_message" ? (
        <>
          <Summarised summary={event.summarised?.summary} />
          <EntryCard
            kind="query mine"
            label="You"
            actions={
              <Button
                part="debug"
                kind="quiet"
                label="Edit message"
                icon={Pencil}
                onClick={() => onEdit(event)}
              />
            }
          >
            <LongText text={event.content} />
            {event.attachments?.map((url) => (
              <Value
                key={url}
                value={url.startsWith("data:image/") ? url : `A file (${url.slice(5, url.indexOf(";"))})`}
              />
            ))}
            {isUnanswered && (
              <p class="unanswered" part="unanswered">
                <CircleAlert size={14} /> This message got no reply
              </p>
            )}
          </EntryCard>
        </>
      ) : (
        <Reply event={event} view={view} />
      ),
    [event, isUnanswered],
  );
}

function Reply({ event, view }: { event: NodeEnded; view: Run }): JSX.Element {
  // An event's id is "e" and its index, so only the stretch from the firing's start to its end has to be searched.
  const indexOf = (id: string): number => Number(id.slice(1));
  const own = view.events
    .slice(indexOf(event.scope), indexOf(event.id))
    .filter((other) => "scope" in other && other.scope === event.scope);
  return (
    <>
      <Summarised summary={event.transcript?.summary} />
      <EntryCard kind="reply" label={event.nodeId}>
        <Reasoning text={reasoningIn(own)} />
        <Markdown text={event.handover?.reply ?? ""} />
        {event.incomplete?.map((reason) => (
          <p class="unanswered" part="incomplete" key={reason}>
            <CircleAlert size={14} /> {reason}
          </p>
        ))}
      </EntryCard>
    </>
  );
}

function MessageBox({ openRun, turn }: { openRun: OpenRun; turn: number }): JSX.Element {
  const [text, setText] = useState("");
  const [files, setFiles] = useState<File[]>([]);
  const view = openRun.view.value;
  const isOpen = !openRun.driver.value && view.status !== "RUNNING";
  const examples = view.graph?.example_messages;
  const suggestion = Array.isArray(examples) ? examples[turn] : undefined;
  useFileBox(openRun.frontend, (picked) => {
    const more = looseFilesOf(picked);
    if (more) setFiles([...files, ...more]);
    else openRun.frontend.notify("A message takes a few files at a time, and no folder.");
  });
  const send = (message: string): Promise<void> =>
    openRun.frontend.attempt(async () => {
      setText("");
      setFiles([]);
      await openRun.send(message, { attachments: files }).catch((error) => {
        setText((typed) => typed || message);
        setFiles((added) => [...files, ...added]);
        throw error;
      });
    });
  return (
    <form class="composer" part="composer" onSubmit={submitting(() => send(text))}>
      <div class="chips">
        {isOpen && typeof suggestion === "string" && (
          <button type="button" class="chip" onClick={() => send(suggestion)}>
            {suggestion}
          </button>
        )}
        {files.map((file) => (
          <span class="chip" key={file}>
            <span class="title">{file.name}</span>
            <IconButton
              label={`Remove ${file.name}`}
              icon={X}
              onClick={() => setFiles(files.filter((other) => other !== file))}
            />
          </span>
        ))}
      </div>
      <FileButton
        label="Attach"
        icon={Paperclip}
        multiple
        onFiles={(more) => setFiles([...files, ...more])}
      />
      <textarea
        rows={1}
        aria-label="Message"
        placeholder="Message"
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onKeyDown={submitOnEnter}
      />
      <button type="submit" class="primary" disabled={!isOpen || !(text.trim() || files.length > 0)}>
        Send
      </button>
    </form>
  );
}
