// Is one client of several stdio servers: connects to all, then makes each one's call in turn, twice over.
//   node several.js '[{"command": [...], "call": {...}}, ...]'
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

async function connect({ command: [command, ...args], call }) {
  const client = new Client({ name: "desktop", version: "1.0" });
  await client.connect(new StdioClientTransport({ command, args, stderr: "ignore" }));
  return { client, call };
}

const servers = await Promise.all(JSON.parse(process.argv[2]).map(connect));
for (const { client, call } of [...servers, ...servers]) await client.callTool(call);
await Promise.all(servers.map(({ client }) => client.close()));
