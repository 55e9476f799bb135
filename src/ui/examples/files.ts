/** The text of each example, by its path. They are fetched together, when the first is opened. */
export const FILES = import.meta.glob<string>("./*.json", { eager: true, query: "?raw", import: "default" });
