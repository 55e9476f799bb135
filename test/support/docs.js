import { readdirSync, readFileSync } from "node:fs";

/** The paths of the README and of every page under docs/, subfolders included. */
export function manualPages() {
  const names = readdirSync("docs", { recursive: true }).filter((name) => name.endsWith(".md"));
  return ["README.md", ...names.map((name) => `docs/${name.replaceAll("\\", "/")}`)];
}

/** The code blocks of one language in a page of the manual. */
export function examplesOf(file, language = "js") {
  const blocks = readFileSync(file, "utf8").matchAll(/^```(\w+)\n(.*?)^```$/gms);
  return [...blocks].filter(([, tag]) => tag === language).map(([, , code]) => code);
}
