// The Markdown that documents and web pages share. Their text is not escaped, so a search finds it as it was written.

/** The first row is the header. Empty rows are left out. */
export function markdownTable(grid: string[][]): string {
  const rows = grid.filter((row) => row.some((cell) => cell.trim()));
  const [header, ...body] = rows.map((row) =>
    // A bar or a line break would end the cell.
    row.map((cell) => cell.trim().replaceAll("|", "\\|").split("\n").filter(Boolean).join("<br>")),
  );
  if (!header) return "";
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const top = Array.from({ length: width }, (_, column) => header[column] ?? "");
  return [top, top.map(() => "---"), ...body].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** Ten squared must not read as 102, but the 15th stays as it is. */
export const superscript = (text: string): string =>
  /^(st|nd|rd|th|®|™)?[\s,.]*$/.test(text) ? text : `^${text}`;

/** Stands where a picture did. */
export function pictureMark(description = ""): string {
  const words = description.replace(/\s+/g, " ").trim();
  return words ? `[picture: ${words}]` : "[picture]";
}

/** A `data:` address is a whole file, and a place in the same document is of no use without its anchor. */
export function markdownLink(label: string, address: string): string {
  if (!label.trim() || /^(#|data:|javascript:|$)/i.test(address.trim())) return label;
  return label === address ? label : `[${label}](${address})`;
}
