import { newId } from "../../base/hash";
import type { SentInputs } from "../protocol";
import type { SandboxInputs } from "../runtime";

/** Requests to a worker are JSON, so they name blobs by ids, and each blob goes to the worker once beforehand. */
export class BlobIds {
  readonly #ids = new WeakMap<Blob, string>();
  readonly #unsent: [id: string, blob: Blob][] = [];

  replaceIn<Given extends SandboxInputs>(given: Given): Omit<Given, "texts"> & SentInputs {
    return { ...given, texts: given.texts?.map((text) => ({ ...text, blob: this.#idOf(text.blob) })) };
  }

  takeUnsent(): [id: string, blob: Blob][] {
    return this.#unsent.splice(0);
  }

  #idOf(blob: Blob): string {
    let id = this.#ids.get(blob);
    if (!id) {
      id = newId();
      this.#ids.set(blob, id);
      this.#unsent.push([id, blob]);
    }
    return id;
  }
}
