import { renderTemplate, templateFault } from "../../src/nodes/templates/mustache";
import { fill, own } from "../../src/nodes/templates/placeholders";
import { ensure, ensureClear, nested, refused, times } from "./verdict.js";

const GRAMMAR = {
  template: [
    "§text",
    "§tag",
    "§template§template",
    "§tag§template",
    "{{#a}}§template{{/a}}",
    "{{#list}}\n§template\n{{/list}}",
    "{{^b}}§template{{/b}}",
    "{{#.}}§template{{/.}}",
  ],
  tag: [
    "{{§name}}",
    "{§name}",
    "{{{§name}}}",
    "{{& §name }}",
    "{{! §text }}",
    "{{> §name}}",
    "{{=<% %>=}}<%§name%><%={{ }}=%>",
    "{{=§text=}}",
  ],
  name: [
    "a",
    "b",
    "list",
    ".",
    "a.b",
    "list.0",
    "list.length",
    "constructor",
    "__proto__",
    "toString",
    "a.constructor.name",
    "",
  ],
  text: ["Hello ", "\r\n", '{"a": 1}', "$& $1", "名前", "( [", "  "],
};

export const templates = {
  make(dice) {
    const template = dice.expand(GRAMMAR, "template");
    return {
      template: dice.oneIn(2)
        ? dice.mutateText(template, ["{{", "}}", "{{#a}}", "{{/a}}", "=", "{"])
        : template,
      view: { a: dice.json(), b: dice.json(), list: dice.list(4, () => dice.json()) },
    };
  },
  read({ template, view = {} }) {
    const fault = templateFault(template);
    let texts;
    try {
      texts = [fill(template, (name) => own(view, name)), fault ? "" : renderTemplate(template, view)];
    } catch (error) {
      return refused(error);
    }
    if (template.length < 10_000) {
      ensure(
        !/native code|\[object |undefined/.test(texts.join()),
        "Something that is not data was inserted.",
      );
      ensure(template.includes("{") || texts.every((text) => text === template), "Plain text was changed.");
    }
    if (fault) ensureClear(fault);
    return fault ? "refused" : "read";
  },
  shapes: {
    "plain text": (n) => ({ template: "a \n".repeat(n / 4) }),
    tags: (n) => ({ template: "{{a}}".repeat(n / 8) }),
    "blanks in a tag": (n) => ({ template: `{{a${" ".repeat(n)}b}}` }),
    "runs of blanks in a tag": (n) => ({ template: `{{${`a${" ".repeat(1000)}`.repeat(n / 1024)}b}}` }),
    "open braces": (n) => ({ template: "{".repeat(n) }),
    "long delimiters": (n) => ({ template: `{{=${"a".repeat(n / 64)}b c=}}${"a".repeat(n / 2)}` }),
    "nested sections": (n) => ({ template: nested("{{#a}}", "", "{{/a}}", n / 16), view: { a: true } }),
    "sections that multiply": (n) => ({
      template: nested("{{#a}}", "x".repeat(n), "{{/a}}", 20),
      view: { a: [1, 2] },
    }),
    "comments in a section": (n) => ({
      template: `{{#a}}${"{{!}}".repeat(n / 8)}{{/a}}`,
      view: { a: times(n, () => 1) },
    }),
    "a long name in a section": (n) => ({
      template: `{{#a}}{{${"b.".repeat(n / 4)}}}{{/a}}`,
      view: { a: times(n, () => 1) },
    }),
    "a large value many times": (n) => ({ template: "{a}".repeat(n / 4), view: { a: "x".repeat(n) } }),
  },
};
