import { computed, signal } from "@preact/signals";
import { type FileInput, type FileSource, readInput, UnreadableFile } from "../../index";
import { claimName, gathered, looseFilesOf, type Picked } from "./picked";

type State =
  { kind: "reading"; share: number } | { kind: "read"; input: FileInput } | { kind: "refused"; error: Error };

/** A file or a folder that a person has added. It is read from the moment that it is made. */
export class Attachment {
  readonly state = signal<State>({ kind: "reading", share: 0 });
  /** Resolves once it has been read, refused or stopped. */
  readonly ended: Promise<void>;
  readonly #stop = new AbortController();

  /** `port` is the graph's input that it is for. Without one, it is an input under its own name. */
  constructor(
    readonly picked: Picked,
    readonly port?: string,
  ) {
    this.ended = this.#read();
  }

  get inputName(): string {
    return this.port ?? this.picked.name;
  }

  get input(): FileInput | undefined {
    const state = this.state.value;
    return state.kind === "read" ? state.input : undefined;
  }

  get error(): Error | undefined {
    const state = this.state.value;
    return state.kind === "refused" ? state.error : undefined;
  }

  /** A line that is not UTF-8, of the file or of one in the folder. */
  get oddLine(): UnreadableFile["oddLine"] {
    const { error } = this;
    if (!(error instanceof UnreadableFile && error.fault === "encoding")) return this.input?.oddLine;
    return error.oddLine ?? this.picked.chosen?.oddLine;
  }

  stop(): void {
    this.#stop.abort();
  }

  async #read(): Promise<void> {
    const onProgress = (share: number): void => {
      if (this.state.peek().kind === "reading") this.state.value = { kind: "reading", share };
    };
    const { name, source, chosen } = this.picked;
    const charset = chosen?.charset;
    try {
      const input = await readInput(withCharset(source, charset), {
        name,
        charset,
        signal: this.#stop.signal,
        onProgress,
      });
      this.state.value = { kind: "read", input };
    } catch (error) {
      this.state.value = { kind: "refused", error: error as Error };
    }
  }
}

function withCharset(source: FileSource, charset?: string): FileSource {
  if (!charset || !(source instanceof File)) return source;
  return new File([source], source.name, {
    type: `${source.type.split(";")[0] || "text/plain"};charset=${charset}`,
  });
}

/** The files that will go with a task, a follow-up or a graph's next run. */
export class Attachments {
  readonly all = signal<readonly Attachment[]>([]);
  /** Those that have not been refused. */
  readonly kept = computed(() => this.all.value.filter(({ error }) => !error));
  /** The person has asked to go ahead, and a file is still being read. */
  readonly isAwaited = signal(false);

  /** `namesInUse` gives the names that a new file must not have, since a run has them already. */
  constructor(private readonly namesInUse: () => Iterable<string> = () => []) {}

  add(picked: Picked[]): void {
    const taken = new Set([...this.namesInUse(), ...this.kept.value.map(({ inputName }) => inputName)]);
    const added = picked.map((one) => new Attachment({ ...one, name: claimName(one.name, taken) }));
    // A refused file that is added again has been mended, or will be refused anew.
    const names = new Set(added.map(({ inputName }) => inputName));
    this.all.value = [...this.all.value.filter(({ inputName }) => !names.has(inputName)), ...added];
  }

  /** Gives a graph's input this value, in place of any other. Several files become one folder. */
  fill(port: string, picked: Picked[]): void {
    const [first, second] = picked;
    const files = looseFilesOf(picked);
    const value = second ? files && gathered(files) : first;
    if (!value) throw new Error(`The input "${port}" takes files, or one folder.`);
    for (const old of this.all.value) if (old.inputName === port) this.remove(old);
    this.all.value = [...this.all.value, new Attachment(value, port)];
  }

  /** Reads a file again as text in this `charset`, or a folder with that for the files that are not UTF-8. */
  decode(attachment: Attachment, charset: string): void {
    const again = new Attachment(
      { ...attachment.picked, chosen: { charset, oddLine: attachment.oddLine } },
      attachment.port,
    );
    this.all.value = this.all.value.map((other) => (other === attachment ? again : other));
  }

  remove(attachment: Attachment): void {
    attachment.stop();
    this.all.value = this.all.value.filter((other) => other !== attachment);
  }

  /**
   * Waits until every file has been read, and gives them as inputs. Gives nothing if one is refused or stopped
   * meanwhile, since the person meant to go ahead with it, or if an earlier call is waiting already. Throws if one
   * waits for its encoding.
   */
  async inputs(): Promise<Record<string, FileInput> | undefined> {
    if (this.isAwaited.value) return undefined;
    for (let pending = this.#pending(); pending.length > 0; pending = this.#pending()) {
      this.isAwaited.value = true;
      await Promise.race(pending.map(({ ended }) => ended));
      this.isAwaited.value = false;
      if (pending.some(({ error }) => error)) return undefined;
    }
    const undecided = this.all.value.find(({ error, oddLine }) => error && oddLine);
    if (undecided) throw new Error(`Choose an encoding for ${undecided.picked.name}, or remove it.`);
    return Object.fromEntries(
      this.all.value.flatMap(({ inputName, input }) => (input ? [[inputName, input]] : [])),
    );
  }

  /** Stops all reading, and empties the list. */
  clear(): void {
    for (const attachment of this.all.value) attachment.stop();
    this.all.value = [];
  }

  /** Empties the list, and gives the way to put back what was in it. */
  take(): () => void {
    const taken = this.all.value;
    this.all.value = [];
    return () => {
      const added = this.all.value;
      this.clear();
      this.all.value = taken;
      // What was added meanwhile is added again, since it may need other names now.
      this.add(added.map(({ picked }) => picked));
    };
  }

  #pending(): Attachment[] {
    return this.all.value.filter(({ state }) => state.value.kind === "reading");
  }
}
