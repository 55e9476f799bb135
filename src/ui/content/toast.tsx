import { X } from "lucide-preact";
import type { JSX } from "preact";
import { IconButton } from "../kit/controls";
import { DownloadToast } from "../settings/model-download";
import type { Frontend } from "../state/frontend";
import type { OpenRun } from "../state/open-run";

export function Toast({
  frontend: { notice, settingsOpen },
}: {
  frontend: Frontend<OpenRun>;
}): JSX.Element | null {
  if (!notice.value) return settingsOpen.value ? null : <DownloadToast />;
  const { text, undo } = notice.value;
  const dismiss = (): void => {
    notice.value = undefined;
  };
  return (
    <div class="toast" role="alert">
      <span>{text}</span>
      {undo && (
        <button
          type="button"
          onClick={() => {
            dismiss();
            undo();
          }}
        >
          Undo
        </button>
      )}
      <IconButton label="Dismiss" icon={X} onClick={dismiss} />
    </div>
  );
}
