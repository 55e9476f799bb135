// Runs both halves of pdf.js in this one worker, where there is no document to draw in or to fetch from.
import "pdfjs-dist/legacy/build/pdf.worker.mjs";
import {
  getDocument,
  PDFDataRangeTransport,
  type PDFDocumentProxy,
  type PDFPageProxy,
  VerbosityLevel,
} from "pdfjs-dist/legacy/build/pdf.mjs";
import { UnreadableFile } from "../../reader";
import { BinaryDataFactory } from "./resources";

/** pdf.js keeps all that it has read of a file, so after this much the file is opened afresh. */
const MAX_HELD_BYTES = 128 * 2 ** 20;

export const damaged = (): UnreadableFile =>
  new UnreadableFile(
    "damaged",
    "It is damaged or cut short, or is not a PDF. Get a whole copy, or open it in a PDF viewer and print it to a new PDF.",
  );

/** A PDF, of which only the parts that are needed are read. */
export class PdfFile {
  #document?: Promise<PDFDocumentProxy>;
  #bytesRead = 0;
  /** Rejects if the file can no longer be read, where pdf.js would wait for ever. */
  readonly #failure = Promise.withResolvers<never>();

  constructor(private readonly file: Blob) {}

  use<Result>(work: (document: PDFDocumentProxy) => Promise<Result>): Promise<Result> {
    this.#document ??= this.#open();
    return Promise.race([this.#failure.promise, this.#document.then(work)]);
  }

  async usePage<Result>(number: number, work: (page: PDFPageProxy) => Promise<Result>): Promise<Result> {
    if (this.#bytesRead > MAX_HELD_BYTES) await this.close();
    return this.use(async (document) => {
      const page = await document.getPage(number);
      return work(page).finally(() => page.cleanup());
    });
  }

  async close(): Promise<void> {
    await this.use((document) => document.loadingTask.destroy()).catch(() => {});
    this.#document = undefined;
  }

  async #open(): Promise<PDFDocumentProxy> {
    const range = new PDFDataRangeTransport(this.file.size, null);
    range.requestDataRange = (start, end) => {
      this.#bytesRead += end - start;
      this.file
        .slice(start, end)
        .arrayBuffer()
        .then((bytes) => range.onDataRange(start, new Uint8Array(bytes)), this.#failure.reject);
    };
    const task = getDocument({
      range,
      disableAutoFetch: true,
      disableStream: true,
      verbosity: VerbosityLevel.ERRORS,
      ownerDocument: workerDocument,
      FilterFactory: NoFilters,
      BinaryDataFactory,
    });
    try {
      const document = await task.promise;
      this.#bytesRead = 0;
      return document;
    } catch (error) {
      await task.destroy();
      if ((error as Error).name !== "PasswordException") throw damaged();
      throw new UnreadableFile(
        "locked",
        "It has a password. Open it in a PDF viewer, and save or print a copy without one.",
      );
    }
  }
}

/** All that pdf.js asks of a document in order to draw. */
const workerDocument = {
  fonts: (globalThis as unknown as FontFaceSource).fonts,
  createElement: () => new OffscreenCanvas(1, 1),
} as unknown as Document;

/** pdf.js's own filters are SVG elements. Without them it does the same work on the pixels. */
class NoFilters {
  addFilter = (): string => "none";
  addAlphaFilter = this.addFilter;
  addLuminosityFilter = this.addFilter;
  addKnockoutFilter = this.addFilter;
  destroy(): void {}
}
