import { useSignal } from "@preact/signals";
import { ArrowUp, Cpu, Play } from "lucide-preact";
import type { JSX } from "preact";
import { AddButtons } from "../attachments/add-buttons";
import { AttachmentList } from "../attachments/attachment-list";
import { DEMO_QUESTION } from "../demo/demo";
import { EXAMPLES } from "../examples/index";
import { Button, submitOnEnter, submitting } from "../kit/controls";
import { modelsOf } from "../settings/settings";
import { runDemo, runExample, runTask } from "./state/starting";
import type { Workbench } from "./state/workbench";

export function Home({ workbench }: { workbench: Workbench }): JSX.Element {
  const { draft } = workbench;
  const { attachments } = draft;
  const isAwaited = attachments.isAwaited.value;
  const model = modelsOf(workbench.settings.value).default;
  const preparing = useSignal(false);
  const openSettings = (): void => {
    workbench.settingsOpen.value = true;
  };
  async function startDemo(): Promise<void> {
    preparing.value = true;
    await workbench.attempt(() => runDemo(workbench));
    preparing.value = false;
  }
  return (
    <div class="home">
      <h1>Ask about a file too large to read</h1>
      <p class="lead">
        A PDF, a workbook, a screenshot, a repository or a log of 2 GB: an agent works through it with code,
        in this tab. The model sees only what that code prints or sends it, and you can rewind and branch any
        step.
      </p>
      <form
        class="task-box"
        onSubmit={submitting(() => (model ? workbench.attempt(() => runTask(workbench)) : openSettings()))}
      >
        <textarea
          aria-label="Task"
          placeholder="Ask a question, and drop or paste files and folders anywhere on the page"
          value={draft.text.value}
          onInput={({ currentTarget }) => {
            draft.text.value = currentTarget.value;
          }}
          onKeyDown={submitOnEnter}
        />
        <AttachmentList attachments={attachments} />
        <footer>
          <AddButtons onPicked={(picked) => attachments.add(picked)} />
          <Button kind="quiet" label={model?.model ?? "Choose a model"} icon={Cpu} onClick={openSettings} />
          <button type="submit" class="primary" disabled={!draft.text.value.trim() || isAwaited}>
            <ArrowUp size={15} /> {isAwaited ? "Reading…" : "Ask"}
          </button>
        </footer>
      </form>
      <section class="demo">
        <div>
          <h2>Try it with no key</h2>
          <p>“{DEMO_QUESTION}”</p>
          <p class="hint">
            The model’s replies are scripted. Their code really runs, over a generated log of ten million
            characters.
          </p>
        </div>
        <Button
          kind={model ? undefined : "primary"}
          label="Run the demo"
          icon={Play}
          disabled={preparing.value}
          onClick={startDemo}
        />
      </section>
      <h2 class="section">Example graphs, with scripted models</h2>
      <div class="examples">
        {EXAMPLES.map((example) => (
          <button
            type="button"
            key={example.file}
            onClick={() => workbench.attempt(() => runExample(workbench, example))}
          >
            <strong>{example.name}</strong>
            <span class="hint">{example.about}</span>
          </button>
        ))}
      </div>
    </div>
  );
}
