// Compiled against the built declarations. Each line under a @ts-expect-error must fail to compile.
import {
  defineNode,
  defineTool,
  Flow,
  fanout,
  finish,
  type GraphState,
  go,
  LlmNode,
  type LlmNodeExitContext,
  stay,
  taskResult,
} from "tabloom";
import { z } from "zod";

interface Quote extends GraphState {
  context: { currency?: string };
  nodes: { driver?: { name?: string } };
}

class Car extends LlmNode<Quote, { model: string }, { euros: number }> {
  static type = "car";

  getPrompt(state: Quote): string {
    // @ts-expect-error: the graph has no such node
    state.nodes.drivr;
    // @ts-expect-error: nor this node such a field
    this.getState().modle;
    return `Ask ${state.nodes.driver?.name}.`;
  }

  protected override onResponse(response: string | { euros: number }) {
    return typeof response === "string" ? finish(response) : taskResult({ euros: response.euros });
  }

  protected override onExit({ outcome }: LlmNodeExitContext<Quote, { euros: number }>): void {
    if (outcome.kind === "taskResult") outcome.value.euros.toFixed();
    // @ts-expect-error: only some outcomes have targets
    outcome.targets;
  }
}

class Driver extends LlmNode<Quote, { name: string }> {
  static type = "driver";

  getPrompt(): string {
    return "Ask for the driver's name.";
  }

  override getTools() {
    const save = defineTool({
      name: "save",
      description: "Saves the driver.",
      parameters: z.object({ name: z.string() }),
      run: async (args) => {
        this.saveState({ name: args.name });
        this.saveContext({ currency: "EUR" });
        // @ts-expect-error: the tool has no such argument
        args.age;
        // @ts-expect-error: the field has another type
        this.saveState({ name: 5 });
        // @ts-expect-error: the state has no such field
        this.saveState({ nmae: "Ada" });
        // @ts-expect-error: nor the context
        this.saveContext({ curency: "EUR" });
        // @ts-expect-error: the patch is checked against the target's state
        go(Car).withState({ modle: "Panda" });
        // @ts-expect-error: a fan-out has two targets or more
        fanout(Car);
        // @ts-expect-error: only a transition takes a message
        finish("Bye").withMessage("Hello");
        const priced = await this.invoke(Car);
        if (typeof priced !== "string") priced.euros.toFixed();
        return go(Car).withState({ model: "Panda" });
      },
    });
    return [save, { name: "plain", description: "", run: () => stay("Fine.") }];
  }

  // @ts-expect-error: stay() is for tools
  protected override onResponse() {
    return stay("No.");
  }
}

class Routes extends LlmNode<Quote> {
  static type = "routes";
  getPrompt = (): string => "";
  protected override onResponse() {
    return go(Car).withState({ model: "Panda" });
  }
}

class Mistyped extends LlmNode<Quote, object, number> {
  getPrompt = (): string => "";
  // @ts-expect-error: the result has another type than the node's output
  protected override onResponse() {
    return taskResult("text");
  }
}

const repeat = defineNode({
  type: "repeat",
  configSchema: z.object({ times: z.number() }),
  run: ({ text }, { config }) => ({ text: String(text).repeat(config.times) }),
});

new Flow({
  nodeTypes: [
    Driver,
    Car,
    Routes,
    repeat,
    { type: "inline", run: ({ a }, context) => ({ a, id: context.nodeId }) },
  ],
});
new Flow({ tools: [{ name: "inline", description: "", run: ({ a }, { signal }) => signal.aborted || a }] });
// @ts-expect-error: a class needs a static type
new Flow({ nodeTypes: [Mistyped] });
