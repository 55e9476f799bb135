// The running cell inside QuickJS: what it prints, and how its end or its error is reported.

import { clip } from "../../base/text";
import { host } from "./bridge";
import { inspect } from "./inspect";
import { callsBehind, forgetCalls } from "./open-calls";
import { takeUnhandled } from "./rejections";

const NO_NETWORK = "The sandbox has no network. Use INPUTS and the tools you were given.";
const NOT_NODE = "This is not Node or a web page: there are no modules, files or DOM.";
/** What to tell a model that reaches for a global which is not here. */
const ADVICE: Record<string, string> = {
  fetch: NO_NETWORK,
  XMLHttpRequest: NO_NETWORK,
  WebSocket: NO_NETWORK,
  require: NOT_NODE,
  process: NOT_NODE,
  window: NOT_NODE,
  document: NOT_NODE,
  Buffer: "Use TextEncoder, TextDecoder, atob and btoa.",
  Intl: "Use toLocaleString and localeCompare, which take the same locales and options.",
};

let current = { number: 0, outputLimit: 0 };

export function beginCell(cell: typeof current): void {
  current = cell;
  forgetCalls();
  takeUnhandled();
}

export function print(...values: unknown[]): void {
  const { outputLimit } = current;
  const parts = values.map((value) => (typeof value === "string" ? value : inspect(value)));
  const length = parts.reduce((sum, part) => sum + part.length, Math.max(parts.length, 1));
  // Only the ends can ever be shown, so the middle does not leave the sandbox.
  const kept = parts.map((part) =>
    part.length > 2 * outputLimit ? part.slice(0, outputLimit) + part.slice(-outputLimit) : part,
  );
  host("print", `${kept.join(" ")}\n`, length);
}

/** Reports how the cell ends, given the promise of its last value, or the error that kept it from starting. */
export function watch(outcome: unknown, failed?: boolean): void {
  if (failed) return void fail(outcome);
  const cell = current;
  (outcome as Promise<{ value: unknown }>)
    .then(({ value }) => {
      if (cell !== current) return;
      if (value !== undefined) print(value);
      host("returned");
    })
    .catch((error: unknown) => cell === current && fail(error));
}

export function fail(error: unknown): void {
  host("threw", describe(error), ...callsBehind([error]));
}

export function printUnhandled(): void {
  for (const error of takeUnhandled().slice(0, 3))
    print(`Async code that nothing awaited threw ${describe(error)}`);
}

/** An error for the model to read, with the lines of cells that it came through. */
function describe(error: unknown): string {
  if (!(error instanceof Error)) return `Uncaught ${shorten(inspect(error))}`;
  const places = [...String(error.stack).matchAll(/cell-(\d+):(\d+)/g)].map(
    ([, cell, line]) => `\n    at line ${line}${Number(cell) === current.number ? "" : ` of cell ${cell}`}`,
  );
  const missing = /^'?(\w+)'? is not defined$/.exec(error.message)?.[1] ?? "";
  const advice = Object.hasOwn(ADVICE, missing) ? `. ${ADVICE[missing]}` : "";
  return shorten(`${error.name}: ${error.message}`) + advice + [...new Set(places)].slice(0, 4).join("");
}

function shorten(text: string): string {
  return clip(text, Math.max(current.outputLimit, 1000));
}
