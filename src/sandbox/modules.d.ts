/** A module bundled into one script, as text for QuickJS to evaluate. The build's `guestScript` plugin makes it. */
declare module "*?guest" {
  const source: string;
  export default source;
}
