import { readInput } from "tabloom";
import { describe, expect, test } from "vitest";
import { docx, epub, numbered, part, pptx, run } from "../support/files/document.js";

const read = async (name, bytes) => (await readInput(new File([bytes], name))).files.at(-1);
const textOf = async (name, bytes) => (await (await read(name, bytes)).text()).trimEnd();
const refusal = (fault, message) => ({ fault, message: expect.stringMatching(message) });

describe("a DOCX", () => {
  const wordText = (...parts) => textOf("a.docx", docx(...parts));

  test("is Markdown in which the text is as written", async () => {
    const file = await read(
      "a.docx",
      docx([
        "## Costs",
        "snake_case is 2*3 <b> C:\\temp",
        [
          ["a", "b"],
          ["", "x | y"],
        ],
      ]),
    );
    expect([file.kind, await file.text()]).toEqual([
      "document",
      "## Costs\n\nsnake_case is 2*3 <b> C:\\temp\n\n| a | b |\n| --- | --- |\n|  | x \\| y |\n",
    ]);
  });

  test("has its clauses' own numbers, with tracked changes accepted", async () => {
    const clause = (level, xml) => ({ properties: numbered(level), xml });
    const deleted = (text) => `<w:del w:id="1"><w:r><w:delText>${text}</w:delText></w:r></w:del>`;
    expect(
      await wordText([
        clause(0, `${run("Pay in ")}${deleted("30")}<w:ins w:id="2">${run("60")}</w:ins>${run(" days")}`),
        clause(1, run("by transfer")),
        { properties: `${numbered(0)}<w:rPr><w:del w:id="3"/></w:rPr>`, xml: deleted("A penalty") },
        "A remark",
        clause(0, run("Notice")),
      ]),
    ).toBe("1. Pay in 60 days\n   (a) by transfer\n\nA remark\n\n2. Notice");
  });

  const raised = (text) => run(text, '<w:vertAlign w:val="superscript"/><w:lang w:val="en"/>');
  const math = (text) => `<m:r><m:t>${text}</m:t></m:r>`;
  const checkBox =
    '<w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox></w:ffData></w:fldChar>';
  test.each([
    [
      "an equation",
      `<m:oMath><m:f><m:num>${math("a")}</m:num><m:den>${math("b")}</m:den></m:f></m:oMath>`,
      "$\\frac{a}{b}$",
    ],
    ["a power", run("10") + raised("1") + raised("2"), "10^12"],
    ["an ordinal", run("15") + raised("th"), "15th"],
    ["a hyphen that does not break", `${run("2")}<w:r><w:noBreakHyphen/></w:r>${run("3")}`, "2-3"],
    ["a symbol", `<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>${run("5")}`, "≥5"],
    [
      "a check box",
      `<w:r>${checkBox}</w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>${run(" Yes")}`,
      "☒ Yes",
    ],
    [
      "ruby",
      `<w:r><w:ruby><w:rt>${run("やま")}</w:rt><w:rubyBase>${run("山")}</w:rubyBase></w:ruby></w:r>`,
      "山",
    ],
    ["struck-out text", run("vo", "<w:strike/>") + run("id", "<w:strike/><w:b/>"), "~~void~~"],
    [
      "a text box",
      `<w:r><w:pict><v:textbox><w:txbxContent><w:p>${run("Boxed")}</w:p></w:txbxContent></v:textbox></w:pict></w:r>`,
      "Boxed",
    ],
    [
      "a picture",
      '<w:r><w:drawing><wp:docPr descr="A map"/><a:blip r:embed="r0"/></w:drawing></w:r>',
      "[picture: A map]",
    ],
  ])("keeps %s", async (_, xml, text) => {
    expect(await wordText([{ xml }])).toBe(text);
  });

  test("ends with its footnotes, comments and headers", async () => {
    const body = (text) => `<w:p>${run(text)}</w:p>`;
    const xml = `${run("Sales")}<w:r><w:footnoteReference w:id="1"/><w:commentReference w:id="7"/></w:r>`;
    expect(
      await wordText([{ xml }], {
        "word/footnotes.xml": part("w:footnotes", `<w:footnote w:id="1">${body("Net")}</w:footnote>`),
        "word/comments.xml": part(
          "w:comments",
          `<w:comment w:id="7" w:author="Kim">${body("Sure?")}</w:comment>`,
        ),
        "word/header1.xml": part("w:hdr", body("Draft")),
        "word/header2.xml": part("w:hdr", body("Draft")),
      }),
    ).toBe("Sales[^fn1][comment 7]\n\n[^fn1]: Net\n\n[comment 7, by Kim]\n\nSure?\n\n[header]\nDraft");
  });

  test("that is cut short is refused", async () => {
    await expect(read("a.docx", docx(["Text"]).slice(0, -200))).rejects.toMatchObject(
      refusal("damaged", /a\.docx.*cut short/),
    );
  });

  test("that would unpack past the limit is refused before it is unpacked", async () => {
    const bytes = docx(["Text"]);
    const entry = new TextDecoder("latin1").decode(bytes).lastIndexOf("word/document.xml") - 46;
    new DataView(bytes.buffer).setUint32(entry + 24, 2 ** 28, true);
    await expect(read("a.docx", bytes)).rejects.toMatchObject(refusal("too large", /128 MB/));
  });
});

test.each(["a.docx", "a.pptx"])("%s with a password is locked", async (name) => {
  const container = new Uint8Array(2048);
  container.set([0xd0, 0xcf, 0x11, 0xe0, 0xa1, 0xb1, 0x1a, 0xe1]);
  container.set(
    [..."EncryptedPackage"].flatMap((letter) => [letter.charCodeAt(0), 0]),
    1152,
  );
  await expect(read(name, container)).rejects.toMatchObject(refusal("locked", /password.*without one/));
});

describe("a PPTX", () => {
  const slides = [
    { title: "Plan", bullets: ["a_b", "c"], notes: "Be brief" },
    {},
    {
      table: [
        ["x", "y"],
        [1, 2],
      ],
      hidden: true,
    },
  ];

  test("has its slides in their true order, with speaker notes", async () => {
    const file = await read("a.pptx", pptx(slides));
    expect((await file.text()).split("\n\n")).toEqual([
      "[slide 1]\n## Plan",
      "- a_b\n- c",
      "[speaker notes]",
      "Be brief",
      "[slide 2]",
      "[slide 3]\n[This slide is hidden.]",
      "| x | y |\n| --- | --- |\n| 1 | 2 |\n",
    ]);
    expect(file.pageStarts).toEqual([1, 11, 13]);
  });

  test("that lacks a slide is refused", async () => {
    await expect(read("a.pptx", pptx(slides, { "ppt/slides/slide1.xml": undefined }))).rejects.toMatchObject(
      refusal("damaged", /damaged/),
    );
  });
});

describe("an EPUB", () => {
  const chapters = ["<h2>One</h2><p>10<sup>3</sup> a_b</p>", '<ol start="4"><li>Two</li></ol>'];
  const encrypted = (method) => ({
    "META-INF/encryption.xml": `<encryption><EncryptionMethod Algorithm="${method}"/></encryption>`,
  });

  test("has its chapters in their order, also if its fonts are scrambled", async () => {
    const file = await read(
      "a.epub",
      epub("Book", chapters, encrypted("http://www.idpf.org/2008/embedding")),
    );
    expect([await file.text(), file.note]).toEqual(["# Book\n\n## One\n\n10^3 a_b\n\n4. Two\n", undefined]);
  });

  test("says that a chapter is missing", async () => {
    expect((await read("a.epub", epub("Book", chapters, { "chapter1.xhtml": undefined }))).note).toMatch(
      /2 sections, 1 /,
    );
  });

  test("with DRM is locked", async () => {
    const bytes = epub("Book", chapters, encrypted("http://www.w3.org/2001/04/xmlenc#aes128-cbc"));
    await expect(read("a.epub", bytes)).rejects.toMatchObject(refusal("locked", /DRM/));
  });
});

describe("a web page", () => {
  test("has its source, and a readable copy with no scripts, styles or base64", async () => {
    const source = `<title>Prices</title><style>p { color: red }</style><script>alert(1)</script><h1>a_b</h1>
      <p>2*3 &amp; <b>10</b><sup>6</sup> <a href="/more">more</a> <img alt="Logo" src="data:image/png;base64,AAAA"><p hidden>No`;
    const [page, readable] = (await readInput(new File([source], "a.html"))).files;
    expect([await page.text(), readable.path, readable.kind]).toEqual([source, "a.html.md", "readable"]);
    expect(await readable.text()).toBe("Prices\n\n# a_b\n\n2*3 & 10^6 [more](/more) [picture: Logo]\n");
  });

  test("has an equation as LaTeX", async () => {
    expect(await textOf("a.html", "<math><mfrac><mi>a</mi><mn>2</mn></mfrac></math>")).toBe("$\\frac{a}{2}$");
  });

  test("keeps cells in their columns past merged ones, and unwraps a table that lays out the page", async () => {
    const table = "<table><tr><th colspan=2>a<th>b<tr><td rowspan=2>1<td>2<td>3<tr><td><td>5</table>";
    expect(await textOf("a.html", `<table><tr><td>Menu<td>${table}</table>`)).toBe(
      "Menu\n\n| a |  | b |\n| --- | --- | --- |\n| 1 | 2 | 3 |\n|  |  | 5 |",
    );
  });
});
