import * as is from "../base/options";
import { openQuickJs, type QuickJs, type QuickJsOptions } from "../sandbox/quickjs";

const OPTIONS = is.optionsOf({ workers: is.number(1) });

/** QuickJS in a pool of workers. Nothing is fetched or started until a cell runs, and idle workers end. */
export function quickJs(options: QuickJsOptions = {}): QuickJs {
  return openQuickJs(is.checked("quickJs", OPTIONS, options));
}
