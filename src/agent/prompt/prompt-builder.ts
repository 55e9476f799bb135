import { invalid } from "../../base/errors";
import type { JsonObject } from "../../base/json";
import * as is from "../../base/options";
import type { Limits } from "../../contracts/limits";
import type { ModelFacts, ToolDescription } from "../../contracts/model";

/** What a prompt may say about an agent. None of it changes from turn to turn, so providers can cache it. */
export interface AgentInfo {
  id: string;
  depth: number;
  maxDepth: number;
  maxTurns: number;
  maxOutputLength: number;
  cellTimeoutMs: number;
  cellMemoryMb: number;
  limits: Readonly<Limits>;
  /** The day that the run began, as in `2027-01-31`. */
  date: string;
  query: string;
  /** A file among them is `{ $file: id }`. */
  inputs: Readonly<JsonObject>;
  /** Their names, kinds and sizes, as lines for a prompt. */
  inputList: string;
  /** How many files the workspace had at the start. It is 0 for all but the root. */
  fileCount: number;
  outputSchema?: JsonObject;
  /** Its answer is the run's, and goes to no other code. */
  answersPerson: boolean;
  tools: readonly ToolDescription[];
  /** A line on each builtin that it may use. */
  builtins: readonly string[];
  /** The names that `model` may take, `default` first. */
  models: readonly string[];
  /** What is known of them, by name. */
  modelFacts: Readonly<Record<string, ModelFacts>>;
  /** The name of its own model, and of the one that its queries and sub-agents use by default. */
  model: string;
  helperModel: string;
  canAskUser: boolean;
}

/** A section that comes to nothing is left out. */
type SectionBody = string | ((agent: AgentInfo) => string);

interface SectionOptions {
  title?: string;
  before?: string;
  after?: string;
}

const SECTION_OPTIONS = is.optionsOf({ title: is.text, before: is.text, after: is.text });

interface Section {
  name: string;
  title?: string;
  body: SectionBody;
}

/** A system prompt as named sections. Every change gives a new builder. */
export class PromptBuilder {
  #sections: readonly Section[] = [];

  get names(): string[] {
    return this.#sections.map(({ name }) => name);
  }

  /** Adds a section, at the end unless placed. One of the same name is replaced, and keeps its place and title. */
  section(name: string, body: SectionBody, options: SectionOptions = {}): PromptBuilder {
    const { title, before, after } = is.checked("section", SECTION_OPTIONS, options);
    const old = this.#sections.find((section) => section.name === name);
    const section = { name, body, title: title ?? old?.title };
    const anchor = before ?? after;
    if (anchor === undefined) {
      return this.#with(
        old ? this.#sections.with(this.#indexOf(name), section) : [...this.#sections, section],
      );
    }
    const others = old ? this.remove(name) : this;
    return this.#with(others.#sections.toSpliced(others.#indexOf(anchor) + (before ? 0 : 1), 0, section));
  }

  /** Changes the body of a section that is there. */
  update(name: string, body: SectionBody): PromptBuilder {
    this.#indexOf(name);
    return this.section(name, body);
  }

  remove(name: string): PromptBuilder {
    return this.#with(this.#sections.toSpliced(this.#indexOf(name), 1));
  }

  build(agent: AgentInfo): string {
    return this.#sections
      .flatMap(({ title, body }) => {
        const text = (typeof body === "string" ? body : body(agent)).trim();
        return text ? [title ? `## ${title}\n${text}` : text] : [];
      })
      .join("\n\n");
  }

  #indexOf(name: string): number {
    const index = this.names.indexOf(name);
    if (index < 0) throw invalid(`The prompt has no section "${name}". It has: ${this.names.join(", ")}.`);
    return index;
  }

  #with(sections: readonly Section[]): PromptBuilder {
    const builder = new PromptBuilder();
    builder.#sections = sections;
    return builder;
  }
}
