import { PlugZap, Plus, Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { Button, Check, Field, TextInput } from "../../kit/controls";
import { plural } from "../../kit/format";
import { connectServer } from "../mcp";
import { keyAfterMove, type Server } from "../settings";
import { useReport } from "./report";

export function ServersForm({
  servers,
  onChange,
}: {
  servers: Server[];
  onChange(servers: Server[]): void;
}): JSX.Element {
  const [report, attempt] = useReport();
  const test = (server: Server) =>
    attempt(async () => {
      const { tools, close } = await connectServer(server);
      await close();
      return `It offers ${plural(tools.length, "tool")}: ${tools.map(({ name }) => name).join(", ")}`;
    });
  return (
    <>
      <p class="hint">Agents and graphs get the tools of these MCP servers, over HTTP.</p>
      {servers.map((server, index) => {
        const set = (change: Partial<Server>): void =>
          onChange(servers.with(index, { ...server, ...change }));
        return (
          <fieldset key={index}>
            <Field label="Prefix of its tools' names">
              <TextInput
                required
                pattern="[A-Za-z]\w*"
                value={server.name}
                onText={(name) => set({ name })}
              />
            </Field>
            <Field label="URL">
              <TextInput
                type="url"
                required
                placeholder="http://localhost:3001/mcp"
                value={server.url}
                onText={(url) => set({ url, apiKey: keyAfterMove(server.apiKey, server.url, url) })}
              />
            </Field>
            <Field label="Bearer token, if it needs one">
              <TextInput
                type="password"
                autocomplete="off"
                value={server.apiKey}
                onText={(apiKey) => set({ apiKey })}
              />
            </Field>
            <Check label="Connect to it" checked={!server.isOff} onToggle={(isOn) => set({ isOff: !isOn })} />
            <Check
              label="Ask me before a call that may change something"
              checked={server.needsApproval}
              onToggle={(needsApproval) => set({ needsApproval })}
            />
            <div class="actions">
              <Button label="Test" icon={PlugZap} onClick={test(server)} />
              <Button
                kind="quiet"
                label="Remove"
                icon={Trash2}
                onClick={() => onChange(servers.toSpliced(index, 1))}
              />
            </div>
          </fieldset>
        );
      })}
      {report}
      <Button
        label="Add a server"
        icon={Plus}
        onClick={() =>
          onChange([
            ...servers,
            { name: `mcp${servers.length + 1}`, url: "", apiKey: "", needsApproval: true },
          ])
        }
      />
    </>
  );
}
