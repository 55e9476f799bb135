// The entry of tabloom.js. A bundler keeps all of an entry's exports together, so if index.ts were the entry, the
// elements that import it would load the whole library at once.
export * from "./index";
