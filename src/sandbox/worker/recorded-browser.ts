import type { BrowserServices } from "../protocol";
import { browserServices } from "./services";

/** `true` stands for an answer that equals the first argument, as most URLs do once they are parsed. */
type Answer = string | number | true | { name: string; message: string };

/**
 * Answers what a cell asks of the browser, such as how a date is written in some locale. Browsers differ in that, so a
 * replay gets the recorded answers. Once those are used up, the real browser is asked and its answers are recorded.
 */
export class RecordedBrowser {
  readonly #recorded: Iterator<Answer, undefined>;
  #fresh: Answer[] = [];

  constructor(recorded: readonly string[] = []) {
    this.#recorded = recorded.flatMap((list) => JSON.parse(list) as Answer[]).values();
  }

  ask(name: keyof BrowserServices, args: unknown[]): unknown {
    const answer = this.#recorded.next().value ?? this.#askAfresh(name, args);
    if (typeof answer === "object") throw Object.assign(new Error(), answer);
    return answer === true ? args[0] : answer;
  }

  /** The answers that are new since the last call. They are one text, since a sort may ask a million times. */
  takeFresh(): string | undefined {
    const fresh = this.#fresh;
    this.#fresh = [];
    return fresh.length > 0 ? JSON.stringify(fresh) : undefined;
  }

  #askAfresh(service: keyof BrowserServices, args: unknown[]): Answer {
    let answer: Answer;
    try {
      const given = Reflect.apply(browserServices[service], undefined, args);
      answer = given === args[0] || given;
    } catch (error) {
      const { name, message } = error as Error;
      answer = { name, message };
    }
    this.#fresh.push(answer);
    return answer;
  }
}
