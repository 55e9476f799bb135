// The web's text encoding for cells. QuickJS has none, so the worker does the work.
import { fromCharCodes, writeCharCodes } from "../char-codes";
import { host } from "./bridge";

export class TextEncoder {
  readonly encoding = "utf-8";

  encode(text = ""): Uint8Array {
    const bytes = host("encode", String(text));
    return writeCharCodes(bytes, new Uint8Array(bytes.length));
  }
}

export class TextDecoder {
  constructor(
    private readonly label = "utf-8",
    private readonly options: TextDecoderOptions = {},
  ) {}

  decode(source: ArrayBuffer | ArrayBufferView = new ArrayBuffer(0), options?: TextDecodeOptions): string {
    if (options?.stream)
      throw new TypeError("TextDecoder cannot stream here. Join the bytes and decode once.");
    const bytes = ArrayBuffer.isView(source)
      ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
      : new Uint8Array(source);
    return host("decode", fromCharCodes(bytes), this.label, this.options);
  }
}

export const atob = (text: string): string => host("atob", String(text));
export const btoa = (text: string): string => host("btoa", String(text));
