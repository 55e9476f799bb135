/** Stands where a key was, so that the address is not taken for a whole one. */
export const LEFT_OUT = "YOUR-KEY";

const SECRET_NAMES = /key|token|secret|pass|auth|sig|code|cred/i;
const PLAIN = /^([a-z_,]*|\d{1,4})$/;
const LOOKS_RANDOM = /^(?=.*[\dA-Z]).{16,}$/;

/** An address without what may be a key. It works on the text, since a half-typed address is kept too. */
export function withoutCredentials(address: string, scope?: "but the path"): string {
  const [, site = "", path = "", query] =
    /^((?:[^/?#]*\/\/)?[^/?#]*)([^?#]*)(?:\?([^#]*))?/.exec(address) ?? [];
  const inPath = (segment: string, index: number, all: string[]): string =>
    !scope && LOOKS_RANDOM.test(segment) && all[index - 1] !== "deployments" ? LEFT_OUT : segment;
  const inQuery = (pair: string): string => {
    const [, name = "", value = ""] = /^([^=]*)=?(.*)$/s.exec(pair) ?? [];
    if (LOOKS_RANDOM.test(name) && /^=*$/.test(value)) return LEFT_OUT;
    const isPlain = /version$/i.test(name) || (PLAIN.test(value) && !SECRET_NAMES.test(name));
    return isPlain ? pair : `${name}=${LEFT_OUT}`;
  };
  return (
    site.replace(/[^/]*@/, `${LEFT_OUT}@`) +
    path.split("/").map(inPath).join("/") +
    (query ? `?${query.split("&").map(inQuery).join("&")}` : "")
  );
}
