import { expect, inject } from "vitest";
import { test } from "../support/built-fixture.js";
import { examplesOf, manualPages } from "../support/docs.js";

// Blocks tagged `js` are run here. The tutorials tag code for the sandbox `javascript`, and their own test pastes it.
const pages = manualPages().filter((file) => examplesOf(file).length > 0);

/** A page's examples are one module. Anthropic's address leads to the local stand-in. */
function moduleOf(file) {
  const { aimock, mcp } = inject("urls");
  const examples = examplesOf(file).join("\n");
  return `
    export const checks = [];
    const apiKey = "sk-example-key", log = "a line", mcpUrl = "${mcp}", realFetch = fetch;
    globalThis.fetch = (url, init) => realFetch(String(url).replace("https://api.anthropic.com", "${aimock}"), init);
    ${examples
      .replaceAll('"tabloom"', '"/dist/lib/tabloom.js"')
      .replaceAll('"tabloom/elements"', '"/dist/lib/elements.js"')
      .replace(/^(.*); \/\/ → (.*)$/gm, "checks.push([$1, $2]);")}`;
}

test.for(pages)("the examples in %s give what they say", async (file, { built }) => {
  const page = await built.open();
  await page.route("**/example.js", (route) =>
    route.fulfill({ contentType: "text/javascript", body: moduleOf(file) }),
  );
  const checks = await page.evaluate(async () => (await importUrl("/example.js")).checks);
  expect(checks).toHaveLength(examplesOf(file).join().split("// →").length - 1);
  for (const [actual, stated] of checks) expect(actual).toEqual(stated);
});
