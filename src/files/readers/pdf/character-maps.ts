/** Adobe's maps for Chinese, Japanese and Korean fonts, as `data:` URLs. In one module, they are one file to fetch and keep. */
export const CHARACTER_MAPS = import.meta.glob<string>("./*.bcmap", {
  base: "/node_modules/pdfjs-dist/cmaps",
  query: "?url&inline",
  import: "default",
  exhaustive: true,
  eager: true,
});
