import { render } from "preact";
import { App } from "./app";
import css from "./styles/index.css?inline";
import { Workbench, type WorkbenchOptions } from "./workbench";

/** Shows the application in a shadow root, and gives the way to take it down. */
export function mountWorkbench(root: ShadowRoot, options: WorkbenchOptions): () => void {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  root.adoptedStyleSheets = [sheet];
  const bench = new Workbench(options);
  render(<App bench={bench} />, root);
  return () => {
    render(null, root);
    bench.close();
  };
}
