import { gzipSync, strToU8, zipSync } from "fflate";
import { packTar } from "modern-tar";

const bytesOf = (content) => (typeof content === "string" ? strToU8(content) : content);

export const gzip = (content, level = 1) => gzipSync(bytesOf(content), { level, mtime: 0 });

/** The bytes of a zip. A file is its content, or `[content, options]` with fflate's options. */
export function zip(files) {
  const entryOf = (file) => (Array.isArray(file) ? [bytesOf(file[0]), file[1]] : bytesOf(file));
  return zipSync(Object.fromEntries(Object.entries(files).map(([path, file]) => [path, entryOf(file)])), {
    level: 1,
  });
}

/** The bytes of a tar, from `[path, content, header]` for each of its entries. */
export const tar = (entries) =>
  packTar(
    entries.map(([name, content = "", header]) => ({
      header: { name, size: bytesOf(content).length, ...header },
      body: bytesOf(content),
    })),
  );

/** Where the fields are in an entry of a zip's index. The file's own header has each two bytes earlier. */
const FIELDS = { flags: [8, 16], method: [10, 16], crc: [16, 32], size: [24, 32] };

/** Has a zip say something else of its first file. */
export function misstate(bytes, fields) {
  const view = new DataView(bytes.buffer);
  const index = view.getUint32(bytes.length - 6, true);
  for (const [field, value] of Object.entries(fields)) {
    const [offset, bits] = FIELDS[field];
    for (const at of [index + offset, offset - 2]) view[`setUint${bits}`](at, value, true);
  }
  return bytes;
}
