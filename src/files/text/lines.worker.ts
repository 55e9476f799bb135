// The worker that reads the texts of a run's files, so that the page never holds more than a result.
import { expose } from "comlink";
import picomatch from "picomatch/posix";
import { type Block, cutLines, type LineRange } from "./lines";
import { countLines, findLines } from "./match-lines";
import { findPassages } from "./match-passages";
import { readBlocks } from "./read-blocks";

const worker = {
  findLines,
  countLines,
  findPassages,

  /** The text of each block. */
  texts: (blocks: Block[]): Promise<string[]> => Array.fromAsync(readBlocks(blocks), ([, text]) => text),

  /** Those lines of some blocks that are in a range, with no line break after the last. */
  async lines(blocks: Block[], range: LineRange, maxLineLength?: number): Promise<string> {
    const parts = await Array.fromAsync(readBlocks(blocks), ([{ line }, text]) =>
      cutLines(text, line, range),
    );
    const text = parts.join("\n");
    if (maxLineLength === undefined) return text;
    return text
      .split("\n")
      .map((line) => line.slice(0, maxLineLength))
      .join("\n");
  },

  /** The paths that fit a glob, which may begin in any folder. */
  fitting(paths: string[], glob: string): string[] {
    const fits = picomatch(`**/${glob.replace(/^\.?\//, "")}`, { dot: true, nocase: true });
    return paths.filter((path) => fits(path));
  },
};

export type TextWorker = typeof worker;

expose(worker);
