import { Download, ShieldCheck, Upload } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Store } from "../../../index";
import { formatBytes } from "../../../index";
import { Button, FileButton } from "../../kit/controls";
import { download } from "../../kit/download";
import { plural } from "../../kit/format";
import { restoredSettings } from "../restore";
import type { Settings } from "../settings";
import { withoutKeys } from "../storage";
import { useReport } from "./report";

interface Props {
  store: Store;
  settings: Settings;
  onChange(change: Partial<Settings>): void;
}

export function StorageForm({ store, settings, onChange }: Props): JSX.Element {
  const [report, attempt] = useReport();
  const [{ usage, quota, isKept }, setState] = useState<StorageEstimate & { isKept?: boolean }>({});
  useEffect(() => {
    Promise.all([navigator.storage.estimate(), navigator.storage.persisted()]).then(([estimate, isKept]) =>
      setState({ ...estimate, isKept }),
    );
  }, [report?.props.children]);

  const persist = attempt(async () => {
    if (await navigator.storage.persist()) return "The browser will keep it.";
    throw new Error("The browser declined. It often agrees once the site is bookmarked or installed.");
  });
  const backUp = attempt(async () => {
    const backup = await store.backup(withoutKeys(settings));
    download(backup, `tabloom-backup-${new Date().toISOString().slice(0, 10)}.zip`);
    return `The backup has ${formatBytes(backup.size)}.${leftOut(backup.skipped)}`;
  });
  async function restore(file: File): Promise<string> {
    const { runs, graphs, records, skipped, extra } = await store.restore(file);
    const added = `Added ${plural(runs, "run")}, ${plural(graphs, "graph")} and ${plural(records, "record")}.${leftOut(skipped)}`;
    const restored = restoredSettings(settings, extra);
    if (!restored) return added;
    onChange(restored.change);
    return `${added} ${restored.notice}`;
  }

  return (
    <>
      <p>
        {usage === undefined
          ? "Measuring…"
          : `This site uses ${formatBytes(usage)} of the ${formatBytes(quota ?? 0)} that the browser allows it.`}
      </p>
      <p class="hint">
        {isKept
          ? "The browser has agreed to keep it."
          : "The browser may clear it when the disk is nearly full."}
      </p>
      {isKept === false && <Button label="Ask the browser to keep it" icon={ShieldCheck} onClick={persist} />}
      <p class="hint">
        A backup holds all runs, graphs, records and settings, and no key. Restoring only adds.
      </p>
      <div class="actions">
        <Button label="Back up" icon={Download} onClick={backUp} />
        <FileButton
          label="Restore"
          icon={Upload}
          accept=".zip"
          onFiles={([file]) => file && attempt(() => restore(file))()}
        />
      </div>
      {report}
    </>
  );
}

function leftOut(runs: { title: string; reason: string }[] = []): string {
  return runs.map(({ title, reason }) => ` “${title}” was left out: ${reason}`).join("");
}
