// How a loop goes round, and how it decides to stop.
//
// Each iteration opens the loop's body afresh, with the values in its slots. Once all of the body has settled, the
// `iterOut` fires. That firing either ends the loop (see `#reasonToEnd`) or fills the slots for the next iteration.
import type { Json, JsonObject } from "../../base/json";
import type { Loop } from "../compiled-graph";
import type { Activation } from "./activation";
import type { Firing } from "./firing";
import { type LinkValues, obstacleOf } from "./inputs";

/** A loop from when it is entered until it ends. */
export class LoopRun {
  /** The iteration that is under way, from 0. */
  step = 0;
  /** The values that this iteration starts with, by the `iterIn`'s handles: `init_x` and `iterout_x`. */
  #slots: JsonObject;

  constructor(
    readonly loop: Loop,
    /** The firing of the whole loop, in the level around it. */
    readonly firing: Firing,
  ) {
    this.#slots = firing.inputs;
  }

  /** What the `iterIn` gives in this iteration. */
  get iterInValues(): JsonObject {
    return { ...this.#slots, step: this.step };
  }

  /** The body has settled. Marks on the `iterOut`'s firing whether it ends the loop, and whether it is stalled. */
  judge(iterOut: Firing, body: Activation, values: LinkValues): void {
    const { node, vertex, inputs } = iterOut;
    iterOut.endedBy = this.#reasonToEnd(body, values);
    if (iterOut.endedBy) iterOut.finals = finalsOf(this.#slotsAfter(iterOut));
    if (body.isStopped) return;
    const { arrived, token } = body.of(vertex);
    iterOut.stall = obstacleOf(vertex, inputs, { arrived: arrived || node.incoming.length === 0, token });
  }

  /** Moves on to the next iteration, with the values that the `iterOut` has collected. */
  advance(iterOut: Firing): void {
    this.#slots = this.#slotsAfter(iterOut);
    this.step++;
  }

  /** A node of the body has called `context.stop()`, a wire into `stop` is truthy, or it has made its `step_budget` of iterations. */
  #reasonToEnd(body: Activation, values: LinkValues): Firing["endedBy"] {
    const { iterOut, budget } = this.loop;
    if (body.isStopped) return "node";
    if (iterOut.incoming.some((link) => link.targetHandle === "stop" && values.get(link))) return "stop";
    if (this.step + 1 >= budget) return "budget";
    return undefined;
  }

  /** Slots that persist keep their values, the others are emptied, and the `iterOut`'s inputs are filled in. */
  #slotsAfter({ inputs, endedBy }: Firing): JsonObject {
    const slots = this.#slots;
    // An iteration that a node has cut short carries nothing.
    if (endedBy === "node") return slots;
    const next: JsonObject = {};
    for (const handle of this.loop.persistent) if (slots[handle] !== undefined) next[handle] = slots[handle];
    for (const name in inputs) if (name !== "stop") next[`iterout_${name}`] = inputs[name] as Json;
    return next;
  }
}

/** A loop's outputs: each carried slot `iterout_x` as `final_x`. */
function finalsOf(slots: JsonObject): JsonObject {
  const carried = Object.entries(slots).filter(([handle]) => handle.startsWith("iterout_"));
  const finals = carried.map(([handle, value]) => [handle.replace("iterout_", "final_"), value]);
  return { ...Object.fromEntries(finals), final_stop: true };
}
