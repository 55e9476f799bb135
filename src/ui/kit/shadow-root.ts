import { type ComponentChild, render } from "preact";
import css from "../styles/index.css?inline";

const texts = [css];
let sheet: CSSStyleSheet | undefined;

/** Adds the styles of a view that is loaded on demand. All shadow roots share one sheet, so each of them gets them. */
export function addStyles(text: string): void {
  texts.push(text);
  sheet?.replaceSync(texts.join("\n"));
}

/** Shows a view in a shadow root, with its styles. Null takes it down. */
export function renderInShadow(view: ComponentChild, root: ShadowRoot): void {
  if (!sheet) {
    sheet = new CSSStyleSheet();
    sheet.replaceSync(texts.join("\n"));
  }
  root.adoptedStyleSheets = [sheet];
  render(view, root);
}
