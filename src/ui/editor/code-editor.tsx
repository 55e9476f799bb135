import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { javascriptLanguage } from "@codemirror/lang-javascript";
import { jsonLanguage } from "@codemirror/lang-json";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { Annotation } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const FROM_OUTSIDE = Annotation.define<true>();
const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.bool, tags.null], color: "var(--keyword)" },
  { tag: tags.string, color: "var(--accent)" },
  { tag: tags.number, color: "var(--warn)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

/** Left to replace coloured text itself, Chrome makes inline styles, which a strict CSP reports. */
const REPLACING = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || !data || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data));
    return true;
  },
});

interface Props {
  label: string;
  language: "js" | "json";
  text: string;
  onInput(text: string): void;
  numbered?: boolean;
}

export function CodeEditor({ label, language, text, onInput, numbered }: Props): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView | undefined>(undefined);
  const listener = useRef(onInput);
  listener.current = onInput;
  useLayoutEffect(() => {
    editor.current = new EditorView({
      parent: parent.current ?? undefined,
      doc: text,
      extensions: [
        language === "js" ? javascriptLanguage : jsonLanguage,
        numbered ? lineNumbers() : [],
        history(),
        bracketMatching(),
        syntaxHighlighting(COLOURS),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        EditorView.lineWrapping,
        REPLACING,
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, state, transactions }) => {
          if (docChanged && !transactions.some((one) => one.annotation(FROM_OUTSIDE)))
            listener.current(state.doc.toString());
        }),
      ],
    });
    return () => editor.current?.destroy();
  }, []);
  useLayoutEffect(() => {
    const doc = editor.current?.state.doc;
    if (doc && doc.toString() !== text)
      editor.current?.dispatch({
        changes: { from: 0, to: doc.length, insert: text },
        annotations: FROM_OUTSIDE.of(true),
      });
  }, [text]);
  return <div ref={parent} class="code-editor" />;
}
