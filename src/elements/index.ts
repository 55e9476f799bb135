import { TabloomWorkbench } from "./workbench";

if (!customElements.get("tabloom-workbench")) customElements.define("tabloom-workbench", TabloomWorkbench);

export { TabloomWorkbench };

declare global {
  interface HTMLElementTagNameMap {
    "tabloom-workbench": TabloomWorkbench;
  }
}
