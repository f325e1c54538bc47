package source_test

import "testing"

func TestGoOptions(t *testing.T) {
	check(t, example{name: "mcp-go", files: files{"go.mod": "module example.com/shop\n", "names/names.go": `package names
const List = "list" + "_items"
`, "main.go": `package main
import "example.com/shop/names"
func paged() mcp.ToolOption {
    return func(tool *mcp.Tool) { mcp.WithNumber("page", mcp.Min(1))(tool) }
}
func register(t Translate) {
    s := server.NewMCPServer("shop", "1", server.WithInstructions("Ask before you order."))
    options := []mcp.ToolOption{mcp.WithDescription(t("LIST_"+key(), fmt.Sprintf("List %d items.", 10))), paged()}
    options = append(options, mcp.WithString("size", mcp.Required(), mcp.Enum("s", "l")),
        mcp.WithReadOnlyHintAnnotation(true))
    s.AddTool(mcp.NewTool(names.List, options...), nil)
}`}, tools: map[string]string{"shop/list_items": `{"description":"List 10 items.",
		"annotations":{"readOnlyHint":true,"destructiveHint":true,"idempotentHint":false,"openWorldHint":true},
		"inputSchema":{"type":"object","required":["size"],"properties":{"page":{"type":"number","minimum":1},
		"size":{"type":"string","enum":["s","l"]}}}}`}, prompts: []string{"Ask before you order."}})
}

func TestGoLiterals(t *testing.T) {
	const paged = `{"inputSchema":{"type":"object","properties":{"page":{"type":"integer","minimum":1}}}}`
	check(t, example{name: "official SDK", files: files{"main.go": `package main
type Base struct { ID string ~json:"id" jsonschema:"the order, by number"~ }
type Input struct {
    Base
    Tags []string ~json:"tags,omitempty"~
    Size string ~json:"size,omitempty" jsonschema:"required,enum=s,enum=l"~
    Skip bool ~json:"-"~
    hidden int
}
func (a *app) order(ctx context.Context, r *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) { panic(1) }
func paged(s *jsonschema.Schema) *jsonschema.Schema {
    s.Properties["page"] = &jsonschema.Schema{Type: "integer", Minimum: jsonschema.Ptr(1.0)}
    return s
}
func lister(name string) *mcp.Tool {
    return &mcp.Tool{Name: name, InputSchema: paged(&jsonschema.Schema{Type: "object",
        Properties: map[string]*jsonschema.Schema{}})}
}
func main() {
    s := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
    mcp.AddTool(s, &mcp.Tool{Name: "order"}, a.order)
    for _, kind := range []string{"a", "b"} { s.AddTool(lister("list_"+kind), nil) }
    s.AddTool(&mcp.Tool{Name: "raw", InputSchema: json.RawMessage(~{"type":"object","properties":{}}~)}, nil)
}`}, tools: map[string]string{"shop/list_a": paged, "shop/list_b": paged, "shop/raw": noArguments,
		"shop/order": `{"inputSchema":{"type":"object","additionalProperties":false,"required":["id","size"],"properties":{
		"id":{"type":"string","description":"the order, by number"},"tags":{"type":"array","items":{"type":"string"}},
		"size":{"type":"string","enum":["s","l"]}}}}`},
	}, example{name: "endless helper", files: files{"s.go": `package p
func grow(s *jsonschema.Schema) { grow(s); grow(s) }
func f() {
    s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
    grow(s)
    add(mcp.Tool{Name: "grown", InputSchema: s})
}`}, tools: map[string]string{"/grown": noArguments}, unread: []string{`s.go:2: tool "grown": some entries`},
	}, example{name: "unread", files: files{"bad.go": "package p\nfunc {", "s.go": `package p
const a, b = b, a
func f(flag bool) {
    s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
    if flag { s.Properties["x"] = &jsonschema.Schema{} }
    add(mcp.Tool{Name: "flagged", InputSchema: s})
    add(mcp.Tool{Name: a, InputSchema: s})
    add(mcp.Tool{Name: "late", InputSchema: other.Build()})
}`}, tools: map[string]string{"/flagged": noArguments},
		unread: []string{"bad.go:2: syntax error", `s.go:5: tool "flagged": some entries`, "s.go:7: a tool is left out",
			`s.go:8: tool "late" is left out`},
	})
}
