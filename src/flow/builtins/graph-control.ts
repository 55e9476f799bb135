// What code in a graph can do to that graph. Each is the method of the same name on a node's context.
import type { JsonObject } from "../../base/json";
import { isObject } from "../../base/json";
import type { Builtin } from "./builtin";

export const container: Builtin = {
  name: "container",
  offeredTo: ["nodes"],
  source: `(id) => ({
    read: (state) => call("container", { id, state }),
    write: (state, value = null) => call("container", { id, state, value }),
  })`,
  act(context, args) {
    const { id, state, value } = args as JsonObject;
    const { read, write } = context.container(String(id));
    return value === undefined ? read(String(state)) : void write(String(state), value);
  },
};

export const emit: Builtin = {
  name: "emit",
  offeredTo: ["nodes"],
  source: `(signal) => call("emit", signal)`,
  act: (context, signal) => void context.emit(String(signal)),
};

/** The code never gets to return, so a `code` node wraps this to hand over its state, as `$state`. */
export const stop: Builtin = {
  name: "stop",
  offeredTo: ["nodes"],
  source: `(options) => { call("stop", options?.$state ?? null); done(null); }`,
  act(context, state) {
    if (isObject(state)) context.state = structuredClone(state);
    return context.stop();
  },
};
