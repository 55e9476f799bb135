import { workbench } from "./workbench.js";

/** The graph editor in a page, worked with mouse and keyboard. */
export function editor(page) {
  const node = (id) => page.getByRole("group", { name: `Node ${id}`, exact: true });
  const inspector = page.getByRole("region", { name: "Inspector" });
  const middle = async (locator) => {
    const { x, y, width, height } = await locator.boundingBox();
    return [x + width / 2, y + height / 2];
  };
  const handle = (id, side, port) =>
    node(id)
      .locator(`.port.${side}`)
      .getByTitle(new RegExp(`^${port}(:|$)`));
  return {
    ...workbench(page),
    node,
    inspector,
    select: (id) => node(id).locator("strong").click(),
    field: (label) => inspector.getByLabel(label, { exact: true }),
    async type(label, text) {
      await this.field(label).click();
      await page.keyboard.press("ControlOrMeta+a");
      await page.keyboard.insertText(text);
    },
    async add(name, id) {
      await page.getByLabel("Find a node").click();
      await page.keyboard.type(name);
      await page.keyboard.press("Enter");
      if (!id) return;
      await this.type("Id", id);
      await page.keyboard.press("Enter");
      await node(id).waitFor();
    },
    /** Drags from an output to an input. A port is a name, "New port" or "Routing edge". */
    async wire(source, output, target, input) {
      await page.mouse.move(...(await middle(handle(source, "outputs", output))));
      await page.mouse.down();
      await page.mouse.move(...(await middle(handle(target, "inputs", input))), { steps: 4 });
      await page.mouse.up();
    },
    async selectEdge(name) {
      await page.getByRole("group", { name, exact: true }).focus();
      await page.keyboard.press("Enter");
    },
    async import(graph) {
      const buffer = Buffer.from(typeof graph === "string" ? graph : JSON.stringify(graph));
      await page.getByLabel("Import").setInputFiles({ name: "g.json", mimeType: "application/json", buffer });
    },
    /** The graphs in the store, once the editor has saved. */
    async stored() {
      await this.status("Saved");
      return page.evaluate(async () => {
        const store = await (await load()).openStore();
        return JSON.parse(JSON.stringify((await store.graphs.list()).map(({ graph }) => graph)));
      });
    },
  };
}
