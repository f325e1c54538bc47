// Calls tools with the TypeScript SDK's client, and prints each result as a line of JSON.
//   node client.js CALLS COMMAND ARGS...
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [calls, command, ...args] = process.argv.slice(2);
const client = new Client({ name: "typescript-client", version: "1.0" });
await client.connect(new StdioClientTransport({ command, args, stderr: "ignore" }));
await client.listTools();
for (const call of JSON.parse(calls)) {
  const result = await client.callTool(call);
  console.log(JSON.stringify(result.content[0].text));
}
await client.close();
