// The messages between a worker and the guest, which is the script inside QuickJS. The worker sends
// `GuestCommands`, and the guest makes `HostCalls`. Both are synchronous.
import type {
  CallResult,
  CellSource,
  FileText,
  SandboxAgent,
  SandboxInputs,
  Slice,
  Variable,
} from "./runtime";

/** Inputs as they travel to a worker, which has been given each blob under an id. */
export interface SentInputs extends Pick<SandboxInputs, "inputs"> {
  texts?: FileText<string>[];
}

export type SentCell = Omit<CellSource, "added"> & { added?: SentInputs };
export type SentSlice = Omit<Slice, "cell"> & { cell?: SentCell };

/** What a worker may ask of the script inside QuickJS. */
export interface GuestCommands {
  open(agent: SentInputs & Pick<SandboxAgent, "seed" | "builtins">): void;
  begin(cell: Pick<SentCell, "number" | "tools" | "defaults" | "added" | "outputLimit" | "seed">): void;
  settle(result: CallResult): void;
  /** The cell has not ended, and nothing is left to run. It fails unless it is waiting for a call. */
  rest(): void;
  /** The cell has returned or thrown, and all that it set off has run. */
  end(): void;
  variables(): void;
}

/** What a cell reports to its worker. */
export interface CellReports {
  /** `length` counts what was cut from the middle of the text. */
  print(text: string, length: number): void;
  call(id: number, name: string, args: unknown): void;
  /** The cell no longer waits for this call, as when it clears a timer. */
  withdraw(id: number): void;
  /** Gives the text of an input file, unless that stops the cell. */
  read(text: FileText<string>): string | undefined;
  returned(): void;
  threw(error: string, ...unhandled: number[]): void;
  done(value: unknown, ...unhandled: number[]): void;
  variables(variables: Variable[]): void;
}

export type UrlParts = Record<(typeof URL_PARTS)[number], string>;

export const URL_PARTS = [
  "href",
  "origin",
  "protocol",
  "username",
  "password",
  "host",
  "hostname",
  "port",
  "pathname",
  "search",
  "hash",
] as const;

export type LocaleMethod = "toLocaleString" | "toLocaleDateString" | "toLocaleTimeString";

/** Functions that QuickJS lacks, and that all browsers answer alike. Bytes travel as strings of char codes. */
export interface StandardServices {
  atob(text: string): string;
  btoa(text: string): string;
  encode(text: string): string;
  decode(bytes: string, encoding: string, options: TextDecoderOptions): string;
  parseQuery(query: string): [string, string][];
  formatQuery(pairs: [string, string][]): string;
}

/** Functions whose answers differ from browser to browser, and are therefore recorded. */
export interface BrowserServices {
  /** Gives the whole URL, in its normal form. */
  url(href: string, base: string | null, change: Partial<UrlParts>): string;
  compare(a: string, b: string, locales: unknown, options: unknown): number;
  formatNumber(digits: string, isBigInt: boolean, locales: unknown, options: unknown): string;
  formatDate(time: string, method: LocaleMethod, locales: unknown, options: unknown): string;
  changeCase(text: string, method: "toLocaleLowerCase" | "toLocaleUpperCase", locales: unknown): string;
}

export type HostCalls = CellReports & StandardServices & BrowserServices;

/** The global through which a rewritten cell reports what it throws and catches. */
export const REJECTIONS = "$rejections";
