import type { TabloomEvents } from "../ui/widget/options";
import { TabloomRun } from "./run";
import { TabloomWorkbench } from "./workbench";

export type { TriggerAnswer, TriggerMessage } from "./trigger";
export type { TabloomEvents };
export { TabloomRun, TabloomWorkbench };

for (const [name, element] of Object.entries({
  "tabloom-run": TabloomRun,
  "tabloom-workbench": TabloomWorkbench,
})) {
  if (!globalThis.customElements?.get(name)) globalThis.customElements?.define(name, element);
}

type EventMap = { [Name in keyof TabloomEvents as `tabloom-${Name}`]: CustomEvent<TabloomEvents[Name]> };

declare global {
  interface HTMLElementTagNameMap {
    "tabloom-run": TabloomRun;
    "tabloom-workbench": TabloomWorkbench;
  }
  interface GlobalEventHandlersEventMap extends EventMap {}
}
