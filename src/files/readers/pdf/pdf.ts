import { expose, transfer } from "comlink";
import dingbats from "pdfjs-dist/standard_fonts/FoxitDingbats.pfb?url&no-inline";
import symbol from "pdfjs-dist/standard_fonts/FoxitSymbol.pfb?url&no-inline";
import jbig2 from "pdfjs-dist/wasm/jbig2.wasm?url&no-inline";
import openjpeg from "pdfjs-dist/wasm/openjpeg.wasm?url&no-inline";
import type { ReaderContext, Reading } from "../../reader";
import { inWorker } from "../in-worker";
import { fetchOwnFile } from "../own-file";
import type { PdfJobs } from "./pdf.worker";

const call = inWorker<PdfJobs>(() => import("./pdf.worker?worker&inline"));

/** For the other fonts that a PDF may leave out, pdf.js takes the system's. */
const URLS: Record<string, string> = {
  "FoxitDingbats.pfb": dingbats,
  "FoxitSymbol.pfb": symbol,
  "jbig2.wasm": jbig2,
  "openjpeg.wasm": openjpeg,
};

/** A font, a decoder or a character map, by pdf.js's name for it. */
async function resource(name: string): Promise<Uint8Array | undefined> {
  const url = URLS[name];
  if (url) return fetchOwnFile(url);
  const map = (await import("./character-maps")).CHARACTER_MAPS[`./${name}`];
  return map ? Uint8Array.fromBase64(map.slice(map.indexOf(",") + 1)) : undefined;
}

/** Lends a job a port on which to ask for resources. The page fetches them, since only it knows where they are. */
async function withResources<Input extends object, Result>(
  input: Input,
  job: (input: Input & { resources: MessagePort }) => Promise<Result>,
): Promise<Result> {
  const { port1, port2 } = new MessageChannel();
  expose(resource, port1);
  return job(transfer({ ...input, resources: port2 }, [port2])).finally(() => port1.close());
}

export function readPdf(file: Blob, context: ReaderContext): Promise<Reading> {
  return withResources({ file }, (input) => call("read", input, context));
}

/** A Blob reaches the worker as a new object each time, so an id tells it which PDF it has open already. */
const ids = new WeakMap<Blob, number>();
let lastId = 0;

export function drawPage(file: Blob, page: number, signal?: AbortSignal): Promise<Blob> {
  const id = ids.get(file) ?? ++lastId;
  ids.set(file, id);
  return withResources({ file, id, page }, (input) => call("draw", input, { signal }));
}
