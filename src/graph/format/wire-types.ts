// The `wire_type` of ports, and which of them may be wired together.

const KNOWN_TYPES = ["TEXT", "BOOL", "NUMBER", "IMAGE"];

/** What a list type is a list of: `LIST[TEXT]` gives `TEXT`, and `TEXT` gives nothing. */
export function elementOf(type?: string | null): string | undefined {
  return type?.startsWith("LIST[") ? type.slice(5, -1) : undefined;
}

/** A known type fits itself and a list of itself. A type that is not known fits everything. */
export function fits(source: string, target: string): boolean {
  if (elementOf(source) && !elementOf(target)) return !KNOWN_TYPES.includes(target);
  const from = elementOf(source) ?? source;
  const to = elementOf(target) ?? target;
  return from === to || !KNOWN_TYPES.includes(from) || !KNOWN_TYPES.includes(to);
}
