import type { JSX } from "preact";
import { formatBytes } from "../../index";
import { modelDownload } from "./download-progress";

export function DownloadBar(): JSX.Element {
  const { loaded = 0, total = 0 } = modelDownload.value ?? {};
  return (
    <>
      <progress aria-label="Download" max={total || 1} value={total ? loaded : undefined} />
      <span class="meta">
        {modelDownload.value
          ? `${formatBytes(loaded)}${total ? ` of ${formatBytes(total)}` : ""}`
          : "Loading…"}
      </span>
    </>
  );
}

/** Says why a run is silent for minutes. */
export function DownloadToast(): JSX.Element | null {
  if (!modelDownload.value) return null;
  return (
    <div class="toast">
      Downloading the model
      <DownloadBar />
    </div>
  );
}
