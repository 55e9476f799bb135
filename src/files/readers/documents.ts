import type { Reader } from "../reader";

const OFFICE = "application/vnd.openxmlformats-officedocument";

const readDocument =
  (format: "docx" | "pptx" | "epub"): Reader["read"] =>
  async (file, context) =>
    (await import("./document/document")).readDocument(file, format, context);

export const DOCUMENT_READERS: readonly Reader[] = [
  {
    extensions: ["pdf"],
    types: ["application/pdf"],
    read: async (file, context) => (await import("./pdf/pdf")).readPdf(file, context),
  },
  {
    extensions: ["docx", "docm", "dotx"],
    types: [`${OFFICE}.wordprocessingml.document`],
    read: readDocument("docx"),
  },
  {
    extensions: ["pptx", "pptm", "ppsx", "potx"],
    types: [`${OFFICE}.presentationml.presentation`],
    read: readDocument("pptx"),
  },
  { extensions: ["epub"], types: ["application/epub+zip"], read: readDocument("epub") },
  {
    extensions: ["html", "htm", "xhtml"],
    types: ["text/html"],
    read: async (file, context) => (await import("./html/html")).callHtml("read", file, context),
  },
  {
    extensions: ["png", "jpg", "jpeg", "jfif", "webp", "gif"],
    types: ["image/png", "image/jpeg", "image/webp", "image/gif"],
    read: async (file, context) => (await import("./image/image")).callImages("read", file, context),
  },
];
