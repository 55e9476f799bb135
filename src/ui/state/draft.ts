import { signal } from "@preact/signals";
import type { FileInput } from "../../index";
import { Attachments } from "../attachments/attachments";

/** A task or a follow-up that is being written, with its files. */
export class Draft {
  readonly text = signal("");

  constructor(readonly attachments = new Attachments()) {}

  /**
   * Waits for its files, empties it, and calls `deliver` with what it had. That is put back if `deliver` throws, or
   * calls `putBack`.
   */
  async send(
    deliver: (text: string, inputs: Record<string, FileInput>, putBack: () => void) => Promise<void>,
  ): Promise<void> {
    const inputs = await this.attachments.inputs();
    const text = this.text.value;
    if (!inputs || !text.trim()) return;
    const putFilesBack = this.attachments.take();
    this.text.value = "";
    const putBack = (): void => {
      this.text.value ||= text;
      putFilesBack();
    };
    try {
      await deliver(text, inputs, putBack);
    } catch (error) {
      putBack();
      throw error;
    }
  }
}
