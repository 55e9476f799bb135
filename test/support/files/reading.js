import { readInput } from "tabloom";
import { expect } from "vitest";

export const read = (name, content, type = "", options = {}) =>
  readInput(new File([content], name, { type }), options);

/** The text of each file that has one, by its path. */
export async function textsOf(reading) {
  const files = (await reading).files.filter(({ hasText }) => hasText);
  return Object.fromEntries(await Promise.all(files.map(async (file) => [file.path, await file.text()])));
}

export const unreadOf = ({ unread }) => Object.fromEntries(unread.map(({ path, reason }) => [path, reason]));

export const errorOf = (reading) =>
  reading.then(
    () => expect.unreachable("It was read."),
    (error) => error,
  );

export const refusalOf = (reading) => errorOf(reading).then(({ fault, message }) => `${fault}: ${message}`);
