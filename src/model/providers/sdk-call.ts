import { abortable } from "../../base/async";
import type { ModelRequest } from "../../contracts/model";
import type { SdkModel } from "../config";
import { ModelError } from "../model-error";
import { readSdkStream, type SdkReply, type StreamListener } from "../replies/sdk-stream";
import { callOptions, type RequestStyle } from "./sdk-request";

/** Makes one streamed call to a model of the AI SDK. A stream that is silent for `silenceMs` counts as cut. */
export async function callSdk(
  model: SdkModel,
  request: ModelRequest,
  style: RequestStyle,
  listener: StreamListener,
  silenceMs: number,
): Promise<SdkReply> {
  const silence = new AbortController();
  const signal = AbortSignal.any([request.signal, silence.signal]);
  const cut = (): void => silence.abort(new ModelError("cut", `Nothing came for ${silenceMs / 1000} s.`));
  let timer: ReturnType<typeof setTimeout> | undefined;

  function onReceived(characters: number): void {
    listener.onReceived(characters);
    clearTimeout(timer);
    if (silenceMs < 2 ** 31 && !signal.aborted) timer = setTimeout(cut, silenceMs);
  }

  async function call(): Promise<SdkReply> {
    const { stream } = await model.doStream(callOptions(model, { ...request, signal }, style) as never);
    return readSdkStream(stream, { ...listener, onReceived }, signal);
  }

  onReceived(0);
  return abortable(call(), signal).finally(() => clearTimeout(timer));
}
