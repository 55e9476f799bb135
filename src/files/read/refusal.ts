import { messageOf, TabloomError } from "../../base/errors";
import { UnreadableFile } from "../reader";

/** Why a file was not read, as plain data. Its message calls the file "it". */
export type Refusal = Pick<UnreadableFile, "fault" | "message" | "oddLine">;

export const OUT_OF_REACH =
  "The browser cannot read it, perhaps since it was moved or changed after it was chosen. Choose it again, or a copy of it.";

export function refusalOf(error: unknown): Refusal {
  if (error instanceof UnreadableFile)
    return { fault: error.fault, message: error.message, oddLine: error.oddLine };
  const isOutOfReach = error instanceof DOMException && /^Not(Readable|Found|Allowed)Error$/.test(error.name);
  return { fault: "damaged", message: isOutOfReach ? OUT_OF_REACH : messageOf(error) };
}

/** The error for a whole input. A reader's message may have named the file already. */
export function unreadable(name: string, { fault, message, oddLine }: Refusal): UnreadableFile {
  const isNamed = message.startsWith(`${name} `) || message.includes(`"${name}"`);
  return new UnreadableFile(fault, isNamed ? message : `"${name}" cannot be read. ${message}`, oddLine);
}

/** Whether a reader's code could not be fetched, in the words of any browser or of `fetchOwnFile`. That is no fault of the file. */
export const isFetchFailure = (error: unknown): boolean =>
  error instanceof Error &&
  error.name === "TypeError" &&
  /dynamically imported module|Importing a module script|reader could not fetch/.test(error.message);

export const noReader = (name: string): TabloomError =>
  new TabloomError(
    "FILE_UNREADABLE",
    `The code that reads "${name}" could not be fetched. Check the connection, and reload the page.`,
  );
