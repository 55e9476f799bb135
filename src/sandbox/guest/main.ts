// The script inside QuickJS: everything that a cell finds there, and the commands that its worker sends.

import { type GuestCommands, REJECTIONS } from "../protocol";
import { host, receive } from "./bridge";
import { installBasics, installBuiltins, offerDefaults, offerTools, reserve } from "./builtins";
import { beginCell, fail, printUnhandled } from "./cell";
import { structuredClone } from "./clone";
import { atob, btoa, TextDecoder, TextEncoder } from "./encoding";
import { addInputs, inputs } from "./inputs";
import { inspect, typeOf } from "./inspect";
import { installLocales } from "./locale";
import { hasOpenCalls, settle } from "./open-calls";
import { seededRandom } from "./random";
import { followPromises, rejections } from "./rejections";
import { forgetTimers, timers } from "./timers";
import { URL, URLSearchParams } from "./url";

export { blank, connect } from "./bridge";
export { watch } from "./cell";

const PREVIEW_LENGTH = 400;

const webGlobals = {
  ...timers,
  atob,
  btoa,
  TextDecoder,
  TextEncoder,
  URL,
  URLSearchParams,
  structuredClone,
  performance: { now: Date.now },
  crypto: { randomUUID },
};

installBasics();
installLocales();
followPromises();
reserve("INPUTS", () => inputs);
reserve(REJECTIONS, () => rejections);
Object.assign(globalThis, webGlobals);

function randomUUID(): string {
  return "xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx".replace(/x/g, () =>
    Math.floor(Math.random() * 16).toString(16),
  );
}

/** A getter that throws must not change how the cell has ended. */
function previewOf(value: unknown): string {
  try {
    return inspect(value);
  } catch (error) {
    return `(Reading it threw ${inspect(error)})`;
  }
}

let random: () => number;

const commands: GuestCommands = {
  open({ seed, builtins, ...given }) {
    addInputs(given);
    installBuiltins(builtins);
    random = seededRandom(seed);
    Math.random = () => random();
  },
  begin(cell) {
    beginCell(cell);
    if (cell.seed) random = seededRandom(cell.seed);
    forgetTimers();
    offerTools(cell.tools);
    if (cell.defaults) offerDefaults(cell.defaults);
    if (cell.added) addInputs(cell.added);
  },
  settle,
  end: printUnhandled,
  rest() {
    if (hasOpenCalls()) return;
    printUnhandled();
    const advice = "A promise left by an earlier cell was cancelled when that cell ended.";
    fail(new Error(`The cell awaits a promise that can never settle. ${advice}`));
  },
  variables() {
    const declared = Object.entries(globalThis).filter(
      ([name, value]) => value !== Reflect.get(webGlobals, name) || !(name in webGlobals),
    );
    host(
      "variables",
      declared.map(([name, value]) => {
        const text = previewOf(value);
        const preview = text.length > PREVIEW_LENGTH ? `${text.slice(0, PREVIEW_LENGTH)}…` : text;
        const size = typeof value === "string" || Array.isArray(value) ? `(${value.length})` : "";
        return { name, type: typeOf(value) + size, preview };
      }),
    );
  },
};

export function dispatch(): void {
  try {
    const [name, argument] = receive() as [keyof GuestCommands, never];
    commands[name](argument);
  } catch (error) {
    // A timer's callback threw, and has no caller to catch it.
    fail(error);
  }
}
