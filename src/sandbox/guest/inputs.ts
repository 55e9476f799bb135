// `INPUTS`. A file's text comes into the sandbox only when code first reads it.
import type { SentInputs } from "../protocol";
import { host } from "./bridge";

const { defineProperty } = Reflect;

export const inputs: object = {};

/** The sizes of the files that nothing has read yet, by the object that has them and their key there. */
const unread = new WeakMap<object, Map<string, number>>();

export const sizeIfUnread = (holder: object, key: string): number | undefined => unread.get(holder)?.get(key);

export function addInputs({ inputs: given, texts = [] }: SentInputs): void {
  for (const [name, value] of Object.entries(given)) assign(inputs, name, value);
  for (const text of texts) {
    const key = text.at.at(-1) as string;
    const holder = text.at.slice(0, -1).reduce<object>((outer, name) => Reflect.get(outer, name), inputs);
    const sizes = unread.get(holder) ?? new Map<string, number>();
    unread.set(holder, sizes.set(key, text.end - text.start));
    defineProperty(holder, key, {
      configurable: true,
      enumerable: true,
      get() {
        const value = host("read", text);
        // The host has stopped the cell, and now interrupts this loop.
        if (value === undefined) for (;;);
        assign(holder, key, value);
        return value;
      },
      set: (value) => assign(holder, key, value),
    });
  }
}

function assign(holder: object, key: string, value: unknown): void {
  unread.get(holder)?.delete(key);
  defineProperty(holder, key, { value, configurable: true, enumerable: true, writable: true });
}
