import { Plus } from "lucide-preact";
import type { JSX } from "preact";
import { IconButton } from "../kit/controls";
import { draw } from "../kit/draw";
import { lazy } from "../kit/lazy";
import { Toast } from "../workbench/toast";
import type { Embed } from "./embed";
import { keepFocus } from "./focus";
import { StartForm } from "./start-form";

const RunView = lazy(async () => (await import("../run-view/run-view")).RunView);
const KeyForm = lazy(async () => (await import("./key-form")).KeyForm);

/** Shows an element's state in its shadow root, until the signal aborts. */
export function mountEmbed(root: ShadowRoot, embed: Embed, signal: AbortSignal): void {
  embed.enterPage();
  draw(<EmbedView embed={embed} />, root);
  keepFocus(root, signal);
  signal.addEventListener("abort", () => {
    draw(null, root);
    embed.leavePage();
  });
}

function EmbedView({ embed }: { embed: Embed }): JSX.Element {
  const [session, source, fault] = [
    embed.session.value,
    embed.opening.source.value,
    embed.opening.fault.value,
  ];
  const asksForKey = embed.settingsOpen.value;
  return (
    <div class="embed" tabIndex={-1}>
      <div inert={asksForKey}>
        {session ? (
          <RunView key={session.id} session={session}>
            <IconButton label="Start afresh" icon={Plus} onClick={() => embed.startAfresh()} />
          </RunView>
        ) : source ? (
          <StartForm key={source} embed={embed} graph={source.graph} />
        ) : (
          <p class="stage blank" role={fault ? "alert" : undefined}>
            {fault?.message ?? "Loading…"}
          </p>
        )}
      </div>
      {asksForKey && (
        <div class="cover">
          <KeyForm embed={embed} />
        </div>
      )}
      <Toast bench={embed} />
    </div>
  );
}
