/** Few enough to pass as arguments, in the browser and in QuickJS. */
const CHUNK = 8192;

/** One character for each number. Unlike a `TextDecoder`, it keeps every code as it is. */
export function fromCharCodes(codes: Uint8Array | Uint16Array): string {
  let text = "";
  for (let start = 0; start < codes.length; start += CHUNK) {
    text += Reflect.apply(String.fromCharCode, null, codes.subarray(start, start + CHUNK));
  }
  return text;
}

export function writeCharCodes<Codes extends Uint8Array | Uint16Array>(text: string, codes: Codes): Codes {
  for (let i = 0; i < text.length; i++) codes[i] = text.charCodeAt(i);
  return codes;
}
