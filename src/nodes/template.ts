import { asText, type Json } from "../run/json";

/** Images travel on wires as data URLs. */
export function isImage(value: unknown): value is string {
  return (
    typeof value === "string" && value.startsWith("data:image/") && value.slice(0, 64).includes(";base64,")
  );
}

export function imagesIn(value: Json): string[] {
  return (Array.isArray(value) ? value : [value]).filter(isImage);
}

/** A value as a prompt shows it. An image is sent beside the text, not in it. */
export function shown(value: Json): string {
  const rest =
    Array.isArray(value) && value.some(isImage)
      ? value.map((item) => (isImage(item) ? "[image]" : item))
      : value;
  return isImage(rest) ? "[image]" : asText(rest);
}

/** Fills each `{name}` that `lookUp` knows, once. Other braces, such as a JSON example's, stay as they are. */
export function fill(template: string, lookUp: (name: string) => Json | undefined): string {
  return template.replace(/\{([^{}\s"]{1,200})\}/g, (written, name: string) => {
    const value = lookUp(name);
    return value === undefined ? written : shown(value);
  });
}

export function own(values: Readonly<Record<string, Json>>, name: string): Json | undefined {
  return Object.hasOwn(values, name) ? values[name] : undefined;
}
