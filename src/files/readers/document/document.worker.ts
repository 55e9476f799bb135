import { initSync } from "@firecrawl/anydoc-wasm";
import type { Reading } from "../../reader";
import { type Progress, serve } from "../serve";
import { readDocx } from "./docx";
import { readEpub } from "./epub";
import { type Parts, unpack } from "./parts";
import { readPptx } from "./pptx";

const jobOf =
  (read: (parts: Parts) => Omit<Reading, "kind">) =>
  async (
    { file, anydoc }: { file: Blob; anydoc: WebAssembly.Module },
    progress: Progress,
  ): Promise<Reading> => {
    initSync({ module: anydoc });
    return { kind: "document", ...read(await unpack(file, (share) => progress(share / 2))) };
  };

const jobs = { docx: jobOf(readDocx), pptx: jobOf(readPptx), epub: jobOf(readEpub) };

export type DocumentJobs = typeof jobs;

serve(jobs);
