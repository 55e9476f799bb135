import { signal } from "@preact/signals";
import type { SideEffect } from "../../index";
import { preview } from "../kit/format";

interface ConsentRequest {
  /** Side effects that a branch may repeat, or limits that are above the person's own. */
  about: "effects" | "limits";
  items: string[];
  answer(accepts: boolean): void;
}

/** Asks a person before a run does what may cost them. One request is open at a time. */
export class Consent {
  readonly request = signal<ConsentRequest | undefined>(undefined);

  /** Gives true at once if there is nothing to ask about. */
  ask(about: ConsentRequest["about"], items: string[]): Promise<boolean> | true {
    if (items.length === 0) return true;
    this.decline();
    return new Promise((resolve) => {
      const answer = (accepts: boolean): void => {
        this.request.value = undefined;
        resolve(accepts);
      };
      this.request.value = { about, items, answer };
    });
  }

  /** Answers no to the open request, if there is one. */
  decline(): void {
    this.request.value?.answer(false);
  }
}

/** A side effect in a few words. */
export function describeSideEffect(event: SideEffect): string {
  if (event.type === "call_started") return `${event.name}(${preview(event.args, 80)})`;
  return event.type === "node_started"
    ? `the node ${event.nodeId}`
    : "the tools of a Flow that serves as a model";
}
