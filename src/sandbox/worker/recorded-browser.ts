import type { BrowserServices } from "../protocol";
import { browserServices } from "./services";

/** `true` stands for an answer that equals the first argument, as most URLs do once they are parsed. */
type Answer = string | number | true | { name: string; message: string };

/** What a cell asks of the browser: it gives the recorded answers again, then asks the real one and records that. */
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

  /** As one text, since a sort may ask a million times. */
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
