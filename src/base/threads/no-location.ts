// The JSON Schema validator builds its base URI from `location` as it loads, and throws on a blob worker's.
Object.defineProperty(globalThis, "location", { value: undefined });
