import { host } from "./bridge";

/** QuickJS has no locales and ignores these methods' arguments, so the browser answers in its place. */
export function installLocales(): void {
  const methods: [prototype: object, name: string, method: (this: never, ...args: never[]) => unknown][] = [
    [String.prototype, "localeCompare", localeCompare],
    [Number.prototype, "toLocaleString", formatNumber],
    [BigInt.prototype, "toLocaleString", formatNumber],
    [Array.prototype, "toLocaleString", formatList],
    [Object.getPrototypeOf(Uint8Array.prototype), "toLocaleString", formatList],
  ];
  for (const name of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"] as const) {
    function formatDate(this: Date, locales: unknown, options: unknown): string {
      return host("formatDate", String(this.getTime()), name, locales, options);
    }
    methods.push([Date.prototype, name, formatDate]);
  }
  for (const name of ["toLocaleLowerCase", "toLocaleUpperCase"] as const) {
    function changeCase(this: string, locales: unknown): string {
      return host("changeCase", String(this), name, locales);
    }
    methods.push([String.prototype, name, changeCase]);
  }
  for (const [prototype, name, value] of methods) {
    Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
  }
}

function localeCompare(this: string, other: unknown, locales: unknown, options: unknown): number {
  const a = String(this);
  const b = String(other);
  return (locales || options ? undefined : plainOrder(a, b)) ?? host("compare", a, b, locales, options);
}

/**
 * A sort may compare a million times, so the common case is settled without asking the browser: the strings first
 * differ in an ASCII digit or letter, as "item2" and "item7" do. Gives nothing in any other case.
 */
function plainOrder(a: string, b: string): number | undefined {
  if (a === b) return 0;
  let i = 0;
  while (a.charCodeAt(i) === b.charCodeAt(i)) i++;
  const x = rank(a.charCodeAt(i));
  const y = rank(b.charCodeAt(i));
  return x && y && x !== y ? Math.sign(x - y) : undefined;
}

/** The place of a digit or of a letter of either case, or else 0. */
function rank(code: number): number {
  if (code >= 48 && code <= 57) return code;
  const lower = code | 32;
  return lower >= 97 && lower <= 122 ? lower : 0;
}

function formatNumber(this: number | bigint, locales: unknown, options: unknown): string {
  const value = this.valueOf();
  return host("formatNumber", String(value), typeof value === "bigint", locales, options);
}

function formatList(this: ArrayLike<number | undefined>, locales?: string, options?: object): string {
  return Array.from(this, (item) => item?.toLocaleString(locales, options) ?? "").join(",");
}
