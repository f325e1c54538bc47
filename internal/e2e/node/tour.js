// Takes the TypeScript SDK's client through sdkserver's tools, and prints a line for each.
//   node tour.js stdio|http|sse REVISION TOOL,TOOL... (COMMAND ARGS... | URL)
const [transport, revision, tools, target, ...args] = process.argv.slice(2);
const info = { name: "tourist", version: "1.0" };
const capabilities = { sampling: {}, elicitation: {} };
const sample = () => ({ role: "assistant", model: "none", content: { type: "text", text: "Paris" } });
const elicit = () => ({ action: "accept", content: { size: "large" } });

async function version1() {
  const load = (path) => import(`@modelcontextprotocol/sdk/${path}.js`);
  const [{ Client }, types] = [await load("client/index"), await load("types")];
  const client = new Client(info, { capabilities });
  client.setRequestHandler(types.CreateMessageRequestSchema, sample);
  client.setRequestHandler(types.ElicitRequestSchema, elicit);
  const links = {
    stdio: async () => new (await load("client/stdio")).StdioClientTransport({ command: target, args }),
    http: async () => new (await load("client/streamableHttp")).StreamableHTTPClientTransport(new URL(target)),
    sse: async () => new (await load("client/sse")).SSEClientTransport(new URL(target)),
  };
  await client.connect(await links[transport]());
  return { client, call: (params, options) => client.callTool(params, undefined, options) };
}

async function version2() {
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const client = new Client(info, { capabilities, versionNegotiation: { mode: { pin: revision } } });
  client.setRequestHandler("sampling/createMessage", sample);
  client.setRequestHandler("elicitation/create", elicit);
  const links = {
    stdio: () => new StdioClientTransport({ command: target, args }),
    http: () => new StreamableHTTPClientTransport(new URL(target)),
  };
  await client.connect(links[transport]());
  return { client, call: (params, options) => client.callTool(params, options) };
}

// Version 1 does not speak 2026-07-28.
const { client, call } = await (revision < "2026-07-28" ? version1() : version2());
await client.listTools();
for (const name of tools.split(",")) {
  const stop = new AbortController();
  const onprogress = ({ progress, total }) => stop.abort(`cancelled at ${progress} of ${total}`);
  try {
    const result = await call({ name, arguments: {} }, name === "work" ? { signal: stop.signal, onprogress } : {});
    console.log(result.content[0].text);
  } catch (error) {
    if (!stop.signal.aborted) throw error;
    console.log(stop.signal.reason);
  }
}
await client.close();
