package source_test

import "testing"

func TestZod(t *testing.T) {
	check(t, example{name: "through constants and imports", files: files{"src/index.ts": `
import { Page, Size as S } from "./schemas/index.js"
const server = new McpServer({ name: "shop", version: "1" }, { instructions: ["Ask first,", "then order."].join(" ") })
const quote = /["'{~]/g, half = 1 / 2 // server.tool("no", () => {})
const LIMIT = 10
const id = (what: string) => z.string().regex(/^[a-z/]+$/).describe(~The ${what}~)
server.tool("list", ~List ${LIMIT} ~ + "items \u00e9", { ...Page.shape, size: z.nativeEnum(S).nullish() },
  { readOnlyHint: true }, async (a): Promise<Map<string, number>> => ({ text: ~${~}~}~ }))
server.registerTool("order", {
  title: "Order",
  inputSchema: Page.omit({ page: true }).extend({ ids: z.array(id("item")).min(1) }).strict(),
}, handler)
server.prompt("refund", { LIMIT: z.string() }, ({ LIMIT }) =>
  ({ messages: [{ content: { text: ~Refund up to ${LIMIT}~ } }] }))
`, "src/schemas/index.ts": `export * from "./page"`, "src/schemas/page.ts": `
import * as v from "zod"
export enum Size { Small = "s", Large = "l" }
export const Page: v.ZodType<A, B> = v.object({ page: v.coerce.number().int().positive().default(1) })
`}, tools: map[string]string{
		"shop/list": `{"description":"List 10 items é","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object",
			"properties":{"page":{"type":"integer","exclusiveMinimum":0,"default":1},
			"size":{"anyOf":[{"type":"string","enum":["s","l"]},{"type":"null"}]}}}}`,
		"shop/order": `{"title":"Order","inputSchema":{"type":"object","additionalProperties":false,"required":["ids"],
			"properties":{"ids":{"type":"array","minItems":1,
			"items":{"type":"string","pattern":"^[a-z/]+$","description":"The item"}}}}}`,
	}, prompts: []string{"Ask first, then order.", "Refund up to {LIMIT}"}})
}

func TestScriptRegistrations(t *testing.T) {
	const query = `{"inputSchema":{"type":"object","required":["q"],"properties":{"q":{"type":"string"}}}}`
	check(t, example{name: "lists and agents", files: files{"a.ts": `
interface Listed { name: string, inputSchema: object }
const Q = z.object({ q: z.string() });
const tools = [{ name: "a", inputSchema: zodToJsonSchema(Q) as Input },
  { name: "b", inputSchema: { type: "object" as const, properties: {} } }];
const c = tool(async ({ q }) => q, { name: "chain", schema: Q });
streamText({ system: "You are a librarian.", tools: { vercel: tool({ inputSchema: Q, async execute() {} }) } });
server.tool("bare", async () => 1);
`, "view.tsx": `const Tool = () => <div><Row a={1} /></div>`},
		tools:   map[string]string{"/a": query, "/b": noArguments, "/chain": query, "/vercel": query, "/bare": noArguments},
		prompts: []string{"You are a librarian."},
	}, example{name: "unread", files: files{"bad.js": "// tool\nconst s = 'open\n", "s.js": `const name = "outer";
function add(name) { server.tool(name, {}, h); }
for (const name of names) { server.tool(name, {}, h); }
server.tool("late", "Late.", build(), h);
server.tool("part", { x: custom() }, h);
const S = { type: "object" };
S.required = names();
server.registerTool("changed", { inputSchema: S }, h);
server.registerTool("spread", { ...(a ? b : c) }, h);
`}, tools: map[string]string{"/part": `{"inputSchema":{"type":"object","properties":{"x":{}}}}`},
		unread: []string{"bad.js:2: syntax error", "s.js:2: a tool is left out", "s.js:3: a tool is left out",
			`s.js:4: tool "late" is left out`, `s.js:5: tool "part": the schema of "x"`, `s.js:8: tool "changed" is left out`,
			`s.js:9: tool "spread" is left out`},
	})
}
