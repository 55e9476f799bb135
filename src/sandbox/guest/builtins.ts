import { host } from "./bridge";
import { print } from "./cell";
import { call, callsBehind } from "./open-calls";
import { takeUnhandled } from "./rejections";

const FunctionConstructor = Function;

/** Defines a global that a cell cannot replace, by accident or otherwise. */
export function reserve(name: string, get: () => unknown, configurable = false): void {
  Object.defineProperty(globalThis, name, {
    configurable,
    enumerable: false,
    get,
    set() {
      throw new TypeError(`"${name}" is a builtin and cannot be replaced. Choose another name.`);
    },
  });
}

let offered: readonly string[] = [];

export function offerTools(names: readonly string[]): void {
  for (const name of offered) Reflect.deleteProperty(globalThis, name);
  offered = names;
  for (const name of names) {
    // A variable that was declared before the tool came along keeps its name.
    if (Object.getOwnPropertyDescriptor(globalThis, name)?.configurable === false) continue;
    const tool = async (args: unknown = {}, ...more: unknown[]): Promise<unknown> => {
      if (more.length > 0) throw new TypeError(`${name} takes one object of named arguments.`);
      // Without the `await`, passing the promise on would count as catching its error.
      return await call(name, args);
    };
    reserve(name, () => tool, true);
  }
}

function done(value: unknown): never {
  host("done", value, ...callsBehind(takeUnhandled()));
  // The host now interrupts this loop, which no `catch` or `finally` can intercept.
  for (;;);
}

/** What every sandbox has. */
export function installBasics(): void {
  const levels = ["log", "info", "warn", "error", "debug", "dir", "table"];
  const console = Object.fromEntries(levels.map((level) => [level, print]));
  reserve("console", () => console);
  reserve("print", () => print);
  reserve("done", () => done);
}

export function installBuiltins(sources: Readonly<Record<string, string>>): void {
  for (const [name, source] of Object.entries(sources)) reserve(name, compiledOnUse(source));
}

/** Defines those of these builtins whose names are free. A cell that declares or assigns one has a variable instead. */
export function offerDefaults(sources: Readonly<Record<string, string>>): void {
  for (const [name, source] of Object.entries(sources)) {
    if (name in globalThis) continue;
    Object.defineProperty(globalThis, name, {
      configurable: true,
      get: compiledOnUse(source),
      // This is what `var` makes.
      set: (value) =>
        Object.defineProperty(globalThis, name, {
          value,
          writable: true,
          enumerable: true,
          configurable: false,
        }),
    });
  }
}

/** Most builtins are never used, so none is compiled before. It sees the real `Error` and so on, whatever a cell has declared. */
function compiledOnUse(source: string): () => unknown {
  const inScope = { call, Array, Error, Promise, TypeError };
  let value: unknown;
  return () => {
    value ??= FunctionConstructor(...Object.keys(inScope), `return ${source}`)(...Object.values(inScope));
    return value;
  };
}
