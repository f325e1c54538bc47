package source_test

import "testing"

func TestPythonSignatures(t *testing.T) {
	check(t, example{name: "hints and docstrings", files: files{"app/models.py": `
class Size(str, Enum):
    SMALL = "s"
    LARGE = "l"
class Base(BaseModel):
    sku: str = Field(..., alias="SKU", min_length=3)
class Line(Base):
    size: Size = Size.SMALL
    _cache: dict = {}
`, "app/main.py": `
from .models import Line
LIMIT = 2 * 5
mcp = FastMCP("shop", instructions="Ask before " 'you order.')
# @mcp.tool()
text = """@mcp.tool()
def fake(): pass"""

@mcp.tool(name="order", annotations=ToolAnnotations(readOnlyHint=False))
async def place(ctx: Context, lines: list["Line"], speed: Literal["slow", "fast"] = "slow", *,
                tip: Annotated[int, Field(ge=0, le=LIMIT)] = 0, note: Optional[str] = None) -> str:
    """Place an order.

    Args:
        lines (list): What to buy,
            in order.
        note: For the courier: optional.
    """

@mcp.tool
def track(code: str | int):
    """Track it.

    :param str code: From the receipt.
    """

@mcp.prompt()
def refund(order):
    return f"Refund order {order} within {LIMIT} days"
`}, tools: map[string]string{
		"shop/order": `{"description":"Place an order.","annotations":{"readOnlyHint":false},"inputSchema":{"type":"object",
			"required":["lines"],"properties":{
			"lines":{"type":"array","description":"What to buy, in order.","items":{"type":"object","required":["SKU"],
				"properties":{"SKU":{"type":"string","minLength":3},"size":{"type":"string","enum":["s","l"],"default":"s"}}}},
			"speed":{"type":"string","enum":["slow","fast"],"default":"slow"},
			"tip":{"type":"integer","minimum":0,"maximum":10,"default":0},
			"note":{"anyOf":[{"type":"string"},{"type":"null"}],"default":null,"description":"For the courier: optional."}}}}`,
		"shop/track": `{"description":"Track it.","inputSchema":{"type":"object","required":["code"],"properties":{
			"code":{"anyOf":[{"type":"string"},{"type":"integer"}],"description":"From the receipt."}}}}`,
	}, prompts: []string{"Ask before you order.", "Refund order {order} within 10 days"}})
}

func TestPythonRegistrations(t *testing.T) {
	const query = `{"inputSchema":{"type":"object","required":["q"],"properties":{"q":{"type":"string"}}}}`
	check(t, example{name: "low level", files: files{"s.py": `
class Query(BaseModel):
    q: str
COMMON = {"type": "object"}
def serve():
    server = Server("low")
    return [types.Tool(name="a", inputSchema=Query.model_json_schema()),
            Tool(name="b", inputSchema={**COMMON, "properties": {}})]
`}, tools: map[string]string{"low/a": query, "low/b": noArguments},
	}, example{name: "agents", files: files{"a.py": `
from langchain_core.tools import tool as lc
@lc("find")
def f(q: str, config: RunnableConfig): ...
@function_tool(name_override="look")
def g(ctx: RunContextWrapper[Any], q: str): ...
class T(BaseTool):
    name: str = "seek"
    def _run(self, q: str): ...
messages = [{"role": "system", "content": "You are a librarian."}, {"role": "user", "content": "Not a system prompt"}]
`}, tools: map[string]string{"/find": query, "/look": query, "/seek": query}, prompts: []string{"You are a librarian."},
	}, example{name: "mounted", files: files{"part.py": `
part = FastMCP("part")
def ping(): ...
part.add_tool(ping)
part.tool(name="pong")(ping)
`, "main.py": `
from part import part
class Own(FastMCP): ...
main = Own(name="whole")
main.mount(part, namespace="net")
`}, tools: map[string]string{"whole/net_ping": noArguments, "whole/net_pong": noArguments},
	}, example{name: "unread", files: files{"bad.py": "# tool\nx = (1,\n", "s.py": `name = "outer"
def add(name):
    @mcp.tool(name=name)
    def f(): ...
Tool(name="late", inputSchema=build())
@mcp.tool()
def g(x: numpy.ndarray): ...
A = B
B = A
Tool(name=A, inputSchema={})
S = {"type": "object"}
S["required"] = names()
Tool(name="changed", inputSchema=S)
`}, tools: map[string]string{"/g": `{"inputSchema":{"type":"object","required":["x"],"properties":{"x":{}}}}`},
		unread: []string{"bad.py:2: syntax error", "s.py:4: a tool is left out: its name", `s.py:5: tool "late" is left out`,
			`s.py:7: tool "g": the type ndarray`, "s.py:10: a tool is left out", `s.py:13: tool "changed" is left out`},
	})
}
