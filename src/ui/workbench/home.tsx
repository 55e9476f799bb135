import { useSignal } from "@preact/signals";
import { ArrowUp, Cpu, FileText, Paperclip, Play, X } from "lucide-preact";
import type { JSX } from "preact";
import { DEMO_QUESTION } from "../demo/demo";
import { EXAMPLES } from "../examples/index";
import { Button, FileButton, IconButton, submitOnEnter, submitting } from "../kit/controls";
import { formatBytes } from "../kit/format";
import { modelsOf } from "../settings/settings";
import { runDemo, runExample, runTask } from "./state/starting";
import type { Workbench } from "./state/workbench";

export function Home({ workbench }: { workbench: Workbench }): JSX.Element {
  const { draft } = workbench;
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
        An agent works through it with code, in this tab. The model sees only what that code prints or sends
        it, and you can rewind and branch any step.
      </p>
      <form
        class="task-box"
        onSubmit={submitting(() => (model ? workbench.attempt(() => runTask(workbench)) : openSettings()))}
      >
        <textarea
          aria-label="Task"
          placeholder="Ask a question, and drop logs, CSV or other text files anywhere on the page"
          value={draft.query.value}
          onInput={({ currentTarget }) => {
            draft.query.value = currentTarget.value;
          }}
          onKeyDown={submitOnEnter}
        />
        <div class="chips">
          {draft.files.value.map((file) => (
            <span class="chip" key={file.name}>
              <FileText size={14} />
              <span class="title">{file.name}</span>
              <span class="meta">{file.text === undefined ? "reading…" : formatBytes(file.bytes)}</span>
              <IconButton label={`Remove ${file.name}`} icon={X} onClick={() => draft.remove(file)} />
            </span>
          ))}
        </div>
        <footer>
          <FileButton label="Add files" icon={Paperclip} multiple onFiles={(files) => draft.attach(files)} />
          <Button kind="quiet" label={model?.model ?? "Choose a model"} icon={Cpu} onClick={openSettings} />
          <button type="submit" class="primary" disabled={!draft.isReady}>
            <ArrowUp size={15} /> Ask
          </button>
        </footer>
      </form>
      {draft.refusals.value.map((text) => (
        <p class="callout" data-tone="bad" role="alert" key={text}>
          {text}
        </p>
      ))}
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
