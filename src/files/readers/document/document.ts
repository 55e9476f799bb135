import wasmUrl from "@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm?url&no-inline";
import type { ReaderContext, Reading } from "../../reader";
import { inWorker } from "../in-worker";
import { fetchOwnFile } from "../own-file";
import type { DocumentJobs } from "./document.worker";

const call = inWorker<DocumentJobs>(() => import("./document.worker?worker&inline"));

let compiling: Promise<WebAssembly.Module> | undefined;

function compileAnydoc(): Promise<WebAssembly.Module> {
  compiling ??= fetchOwnFile(wasmUrl)
    .then((bytes) => WebAssembly.compile(bytes))
    .catch((error) => {
      compiling = undefined;
      throw error;
    });
  return compiling;
}

export async function readDocument(
  file: Blob,
  format: keyof DocumentJobs,
  context: ReaderContext,
): Promise<Reading> {
  return call(format, { file, anydoc: await compileAnydoc() }, context);
}
