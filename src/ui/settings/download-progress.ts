import { signal } from "@preact/signals";
import type { DownloadProgress } from "../../index";

/** The page's download of a model, whether the settings or a run began it. */
export const modelDownload = signal<DownloadProgress | undefined>(undefined);

export function noteDownload(progress: DownloadProgress): void {
  modelDownload.value = progress.ended ? undefined : progress;
}
