// Has the everything server do its research as a task, which asks the user something halfway.
//   node task.js COMMAND ARGS...
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "researcher", version: "1.0" }, { capabilities: { elicitation: {}, tasks: {} } });
client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { interpretation: "snake" } }));
await client.connect(new StdioClientTransport({ command, args, stderr: "ignore" }));
await client.listTools();

const call = { name: "simulate-research-query", arguments: { topic: "python", ambiguous: true } };
for await (const event of client.experimental.tasks.callToolStream(call, undefined, { task: {} })) {
  if (event.type === "error") throw event.error;
  if (event.type === "taskCreated") console.log("task created");
  if (event.type === "result") console.log(event.result.content[0].text.split("\n")[0]);
}
await client.close();
