import type { PDFDocumentProxy } from "pdfjs-dist";
import { withCommas } from "../../../base/wording";
import { type Reading, UnreadableFile } from "../../reader";
import { pagedText } from "../paged-text";
import { type Progress, serve } from "../serve";
import { pictureOfPage } from "./draw";
import { damaged, PdfFile } from "./pdf-file";
import { type PageReading, readPage } from "./read-page";
import { checkResources, takeResourcesFrom } from "./resources";

const MAX_PAGES = 50_000;
/** How many PDFs stay open for more of their pages to be drawn. */
const MAX_OPEN = 4;

const DAMAGED_PAGE: PageReading = { text: "[This page is damaged, and could not be read.]", isScan: false };

interface Job {
  file: Blob;
  resources: MessagePort;
}

/** By id, with the one that was used last at the end. */
const open = new Map<number, PdfFile>();

/** pdf.js opens what is left of a cut file if it can, and does not say that the rest is gone. */
async function isCut(file: Blob): Promise<boolean> {
  const tail = await file.slice(-(2 ** 20)).text();
  const end = Math.max(tail.lastIndexOf("startxref"), tail.lastIndexOf("%%EOF"));
  return end < 0 || /\d obj\b/.test(tail.slice(end));
}

/** What a PDF has that is on none of its pages. */
async function notesOn(document: PDFDocumentProxy): Promise<(string | false)[]> {
  const [{ info }, attachments] = await Promise.all([document.getMetadata(), document.getAttachments()]);
  const { IsXFAPresent, IsAcroFormPresent } = info as Record<string, boolean>;
  return [
    !!IsXFAPresent &&
      !IsAcroFormPresent &&
      "It is an XFA form, whose fields are not read. Print it to a new PDF from Adobe Reader.",
    !!attachments && "The files that are attached to it are not read.",
  ];
}

async function readPages(pdf: PdfFile, progress: Progress): Promise<PageReading[]> {
  const count = await pdf.use(async ({ numPages }) => numPages);
  if (count > MAX_PAGES)
    throw new UnreadableFile(
      "too large",
      `It has over ${withCommas(MAX_PAGES)} pages, which is the limit. Divide it into smaller files.`,
    );
  const pages: PageReading[] = [];
  for (let number = 1; number <= count; number++) {
    // If more than the page has failed, asking for the document fails too.
    pages.push(await pdf.usePage(number, readPage).catch(() => pdf.use(async () => DAMAGED_PAGE)));
    checkResources();
    progress(number / count);
  }
  return pages;
}

const jobs = {
  async read({ file, resources }: Job, progress: Progress): Promise<Reading> {
    if (await isCut(file)) throw damaged();
    takeResourcesFrom(resources);
    const pdf = new PdfFile(file);
    try {
      const pages = await readPages(pdf, progress);
      const lost = pages.filter((page) => page === DAMAGED_PAGE).length;
      if (lost === pages.length) throw damaged();
      const scans = pages.flatMap(({ isScan }, index) => (isScan ? [index + 1] : []));
      const notes = [
        lost > 0 && `Damage has made ${lost} of its pages unreadable.`,
        ...(await pdf.use(notesOn)),
      ];
      const note = notes.filter(Boolean).join(" ");
      const texts = pages.map(({ text }) => text);
      return {
        kind: "pdf",
        ...pagedText("page", texts),
        ...(scans.length > 0 && { scans }),
        ...(note && { note }),
      };
    } finally {
      await pdf.close();
    }
  },

  async draw({ file, id, page, resources }: Job & { id: number; page: number }): Promise<Blob> {
    takeResourcesFrom(resources);
    const pdf = open.get(id) ?? new PdfFile(file);
    open.delete(id);
    for (const [id, oldest] of open) if (open.size >= MAX_OPEN && open.delete(id)) await oldest.close();
    try {
      const count = await pdf.use(async ({ numPages }) => numPages);
      if (!Number.isInteger(page) || page < 1 || page > count)
        throw new RangeError(`There is no page ${page}: the PDF's pages are 1 to ${count}.`);
      const picture = await pdf.usePage(page, pictureOfPage);
      checkResources();
      open.set(id, pdf);
      return picture;
    } finally {
      if (!open.has(id)) await pdf.close();
    }
  },
};

export type PdfJobs = typeof jobs;

serve(jobs);
