import { Download } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Run } from "../../../index";
import { LongText } from "../../content/code";
import { Button, Scroll } from "../../kit/controls";
import { download } from "../../kit/download";
import { plural } from "../../kit/format";

export function Files({ view: { files } }: { view: Run }): JSX.Element {
  return (
    <Scroll>
      <div class="sheet">
        {files.size === 0 && (
          <p class="hint">Files that the run’s agents write appear here, and rewind with it.</p>
        )}
        {Array.from(files, ([path, text]) => (
          <File key={path} path={path} text={text} />
        ))}
      </div>
    </Scroll>
  );
}

function File({ path, text }: { path: string; text: string }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <details class="calls" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{path}</code> · {plural(text.length, "character")}
      </summary>
      {open && <LongText text={text} />}
      <Button label="Download" icon={Download} onClick={() => download(new Blob([text]), path)} />
    </details>
  );
}
