/** The workbench in a page, in a user's words. */
export function workbench(page) {
  const button = (name) => page.getByRole("button", { name, exact: true });
  return {
    page,
    button,
    press: (name) => button(name).last().click(),
    status: (text) => page.getByRole("status").filter({ hasText: text }).waitFor(),
    alert: () => page.getByRole("alert").innerText(),
    runs: page.getByRole("navigation", { name: "Past runs" }).getByRole("listitem"),
    agents: page.getByRole("navigation", { name: "Agents" }).getByRole("button"),
    chips: page.locator(".chip.file"),
    /** The chip of a file that has been read. */
    chip: (name) =>
      page.locator(".chip.file > button:first-child").filter({ has: page.getByText(name, { exact: true }) }),
    viewer: page.locator("dialog.viewer"),
    async answer() {
      await this.status("Completed");
      return page.locator(".entry.answer > :last-child").last().innerText();
    },
    async useServer(baseUrl, apiKey = "") {
      await button("Settings").click();
      await page.getByLabel("Provider").selectOption("openai-compatible");
      await page.getByLabel("Base URL").fill(baseUrl);
      await page.getByLabel("Model", { exact: true }).fill("test-model");
      await page.getByLabel("API key").fill(apiKey);
      await button("Save").click();
    },
    attach: (name, buffer) =>
      page
        .getByLabel("Add files")
        .setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(buffer) }),
    async ask(task) {
      await page.getByLabel("Task").fill(task);
      await button("Ask").click();
    },
  };
}

/** The smallest conversation. */
export const TALK = {
  name: "Talk",
  entry: "talk",
  requiresUserMessage: true,
  nodes: [{ id: "talk", type: "chat", config: { prompt: "Talk." } }],
};
