import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { marked } from "marked";
import { expect, test } from "vitest";
import { manualPages } from "../support/docs.js";

function tokensOf(file, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(readFileSync(file, "utf8")), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** As GitHub makes them: "An agent's `options`" is `an-agents-options`. */
function anchorsOf(file) {
  return tokensOf(file, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function leadsSomewhere(href, from) {
  const [path, anchor] = href.split("#");
  const file = path ? join(dirname(from), path) : from;
  return existsSync(file) && (anchor === undefined || anchorsOf(file).includes(anchor));
}

test.for(manualPages())("every relative link in %s leads somewhere", (file) => {
  const relative = tokensOf(file, "link", "image")
    .map(({ href }) => href)
    .filter((href) => !URL.canParse(href));
  expect(relative.filter((href) => !leadsSomewhere(href, file))).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const linked = ["README.md", ...tokensOf("README.md", "link").map(({ href }) => href)];
  expect(manualPages().filter((file) => !linked.includes(file))).toEqual([]);
});
