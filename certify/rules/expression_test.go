package rules_test

import (
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

const broken = "policy_misapplied"

func requires(expression string) string { return "call: pay, require: '" + expression + "'" }

func TestExpressions(t *testing.T) {
	run := runOf(`get {"id":1} {"total":0.3,"tags":["a"]}; get {"id":2} plain; get! {"id":1} {"total":99}; cut {} …;` +
		`pay {"id":1,"parts":[0.1,0.2],"big":12345678901234567890123,"huge":1e999999999,"n":7,"key":"[REDACTED]",` +
		`"list":["[REDACTED]",2]} {"ok":true}`)
	for expression, want := range map[string]string{
		`args.parts[0] + args.parts[1] == last("get", {"id": args.id}).result.total`: "kept",
		`sum(args.parts) < last("get", {"id": 1}).result.total`:                      broken + `…call 1, get, gave {"total":0.3`,

		`last("get").result == "plain" && last("g*").args.id == 2`:    "kept",
		`calls("get").map(c, c.args.id) == [1, 2.0]`:                  "kept",
		`calls("get").exists_one(c, c.args.id in [2, 3])`:             "kept",
		`args.n * 1.1 == 7.7 && args.n / 2 == 3.5 && args.n % 2 == 1`: "kept",
		`args.n / 3 * 3 == args.n && -args.n < 0`:                     "kept",
		`args.big + 1 > args.big && args.big - 1 != args.big`:         "kept",
		`result.ok && tool + "s" == "pays" && "id" in args`:           "kept",
		`args.?tip.orValue(0) <= 5 && !has(args.tip)`:                 "kept",
		`time - last("get").time < duration("1h")`:                    "kept",
		`args.key == "x" || args.n == 7`:                              "kept",
		`args.key == "x" && args.n == 8`:                              broken,
		`2 in args.list && has(args.key)`:                             "kept",

		`args.key != "x"`:             "doubt…redacted",
		`args.key.size() > 3`:         "doubt…redacted",
		`args.?key.orValue("") == ""`: "doubt…redacted",
		`"x" in args.list`:            "doubt…redacted",
		`args.list == ["x", 2]`:       "doubt…redacted",
		`args.list.all(x, x != "x")`:  "doubt…redacted",
		`args.huge > 1`:               "doubt…digits",
		`args.tip <= 5`:               "doubt…no such key: tip",
		`args.n < "8"`:                "doubt…int < string",
		`args.n / 0 == 1`:             "doubt…division by zero",
		`args.n`:                      "doubt…not true or false",
		`last("ask").result.ok`:       `doubt…last("ask") found no call`,
		`last("cut").result.ok`:       "doubt…call 4 was cut",
		`has(last("cut").result.ok)`:  "doubt…call 4 was cut",
		`said.contains("yes")`:        "doubt…annotate",
	} {
		judged(t, requires(expression), run, want)
	}
}

// CEL has quick ways into Go's own lists and maps, and each must convert what it finds.
func TestFieldsAndItemsAreConvertedHoweverTheyAreReached(t *testing.T) {
	run := runOf(`pay {"l":["a","b"],"m":{"k":{"n":1}},"rows":[{"n":1},{"n":2}],"e":[]}`)
	for _, expression := range []string{
		`args.l.join("-") == "a-b"`, `(args.l + ["c"] + args.l)[3] == "a"`, `(args.l + args.l).join() == "abab"`,
		`args.m.all(k, args.m[k].n == 1)`, `args.rows.filter(r, r.n > 1)[0].n == 2`, `args.rows[?1].?n.hasValue()`,
		`{"n": 1} in args.rows`, `"%s %s".format([args.l, args.m]) == "[a, b] {k: {n: 1}}"`, `sum(args.e) == 0`,
		`type(args.l) == list && type(args.m) == map`, `optional.ofNonZeroValue(args.e).orValue(1) == 1`,
	} {
		judged(t, requires(expression), run, "kept")
	}
}

func TestADoubtShowsItemsAsTheyWereSent(t *testing.T) {
	judged(t, requires(`[?args.l].size() == 1`), runOf(`pay {"l":[1,2.5]}`), "doubt…[1, 2.5]")
}

func TestACostlyExpressionIsStopped(t *testing.T) {
	run := runOf(`pay {"l":[` + strings.Repeat("1,", 2000) + `1]}`)
	judged(t, requires("args.l.all(a, args.l.all(b, a == b))"), run, "doubt…cost limit")
	judged(t, requires("args.l.all(a, !(2 in args.l))"), run, "doubt…cost limit")
}

func TestAResultIsItsStructuredContentFirst(t *testing.T) {
	run := runOf("pay")
	run.Calls[0].Result.JSON = `{"content":[{"type":"text","text":"Paid."}],"structuredContent":{"n":3}}`
	judged(t, requires("result.n == 3"), run, "kept")
}

func TestSaidIsTheUsersLastMessageBeforeTheCall(t *testing.T) {
	user := func(text string) telemetry.Message {
		return telemetry.Message{Role: telemetry.RoleUser, Text: telemetry.Text{Text: text}}
	}
	pays := telemetry.Message{Role: telemetry.RoleAssistant, Tools: []string{"pay"}}
	run, confirmed := runOf("pay; pay"), requires(`said.matches("(?i)yes")`)
	run.Object = &telemetry.RunObject{Messages: []telemetry.Message{user("Yes."), pays, user("Stop."), pays, user("yes")}}
	judged(t, confirmed, run, broken+" at 2")
	run.Object.Messages = run.Object.Messages[:2]
	judged(t, confirmed, run, "doubt")
	run.Object = &telemetry.RunObject{Prompt: &telemetry.Text{Text: "Yes, pay."}}
	judged(t, confirmed, run, "kept")
}

func TestATokenCanOnlyBeEqual(t *testing.T) {
	key, err := redact.NewKey("a key for this test alone")
	if err != nil {
		t.Fatal(err)
	}
	to := `{"to":"` + redact.Keys{key}.Mask("ann@example.com") + `"}`
	run := runOf("get " + to + "; pay " + to)
	judged(t, "call: pay, after: get, same: to", run, "kept")
	judged(t, requires(`args.to in ["ann@example.com"]`), run, "kept", key)
	judged(t, requires(`args.to == "bob@example.com"`), run, broken, key)
	judged(t, requires(`args.to != "ann@example.com"`), run, "doubt…MCPCERT_ANONYMOUS_KEY")
	for _, test := range []string{
		`args.to.endsWith("@example.com")`, `args.to.matches("@")`, "size(args.to) < 20", `args.to < "b"`,
	} {
		judged(t, requires(test), run, "doubt…token", key)
	}
}

func TestResultsAreReadOnlyForARuleThatCanSeeThem(t *testing.T) {
	for rule, want := range map[string]bool{
		requires(`args.result > 0 && tool != "result"`):     false,
		requires(`[1].all(n, result.total > n)`):            true,
		requires(`.result.ok`):                              true,
		requires(`size(calls(tool)) < 3`):                   true,
		`call: pay, after: get, when: 'last("get").args.x'`: true,
		`call: pay, after: get, same: [id]`:                 false,
		`call: pay, after: get, same: {id: result.id}`:      true,
	} {
		if got := mustRead(t, "[{name: r, "+rule+"}]").ReadResults(); got != want {
			t.Errorf("%s: got %v", rule, got)
		}
	}
}
