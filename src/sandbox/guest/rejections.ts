// QuickJS does not say when a rejection goes unhandled, so errors are followed from where async code throws
// them to where any code catches them. The cell's rewrite reports both places.

const uncaught = new Set<unknown>();

export const rejections = {
  thrown(error: unknown): unknown {
    uncaught.add(error);
    return error;
  },
  /** `catch ({ message })` has no name for the error and passes none. It is then taken to be the latest. */
  caught(...given: [error?: unknown]): void {
    uncaught.delete(given.length > 0 ? given[0] : [...uncaught].at(-1));
  },
};

/** The errors that nothing has caught since this was last asked. */
export function takeUnhandled(): unknown[] {
  const errors = [...uncaught];
  uncaught.clear();
  return errors;
}

/** Has the handlers of `then` and `catch` report in the same way. */
export function followPromises(): void {
  const { then } = Promise.prototype;
  const follow = (handler: unknown, catches: boolean) => {
    if (typeof handler !== "function") return undefined;
    return (outcome: unknown): unknown => {
      if (catches) rejections.caught(outcome);
      try {
        return handler(outcome);
      } catch (error) {
        throw rejections.thrown(error);
      }
    };
  };
  // biome-ignore lint/suspicious/noThenProperty: this is the promise's own.
  Object.defineProperty(Promise.prototype, "then", {
    value(this: Promise<unknown>, onFulfilled: unknown, onRejected: unknown) {
      return then.call(this, follow(onFulfilled, false), follow(onRejected, true));
    },
  });
}
