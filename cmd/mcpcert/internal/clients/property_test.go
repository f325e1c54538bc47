package clients

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"pgregory.net/rapid"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

// author writes a client's file in any layout that its language allows.
type author struct {
	*rapid.T
	toml bool
}

func (a author) oneOf(texts ...string) string { return rapid.SampledFrom(texts).Draw(a.T, "text") }

func (a author) gap() string {
	if a.toml {
		return a.oneOf("", " ", "\t ", "\n", "\r\n  ", " # a, ]\n", "\n\n# b\r\n\t")
	}
	return a.oneOf("", " ", "\t ", "\n", "\r\n  ", "\r", " // a, ]\n", "/* , */", "\n/* b\n*/\n\t")
}

func (a author) between(open string, parts []string, end string) string {
	for i, part := range parts {
		if open += a.gap() + part + a.gap(); i < len(parts)-1 || rapid.Bool().Draw(a.T, "trailing comma") {
			open += ","
		}
	}
	return open + a.gap() + end
}

func (a author) pair(key, value string) string {
	if a.toml {
		return a.oneOf(key, `"`+key+`"`, "'"+key+"'") + a.oneOf("=", " = ", "\t=  ") + value
	}
	return `"` + key + `"` + a.gap() + ":" + a.gap() + value
}

func (a author) word() string {
	words := []string{`"x"`, `"proxy"`, `"--"`, `"--server=s"`, `"${A:-b c}"`, `"\u00e9\\"`, `"//,#"`}
	if a.toml {
		words = append(words, `'C:\x'`, "\"\"\"\ny\"\"\"")
	}
	return a.oneOf(words...)
}

func (a author) pairs() []string {
	pairs := []string{a.pair("command", a.word())}
	if n := rapid.IntRange(-1, 3).Draw(a.T, "args"); n >= 0 {
		words := make([]string, n)
		for i := range words {
			words[i] = a.word()
		}
		pairs = append(pairs, a.pair("args", a.between("[", words, "]")))
	}
	if rapid.Bool().Draw(a.T, "env") {
		pairs = append(pairs, a.pair("env", a.between("{", []string{a.pair("command", a.word())}, "}")))
	}
	return rapid.Permutation(pairs).Draw(a.T, "order")
}

func (a author) file() string {
	if !a.toml {
		entries := []string{a.pair("a", a.between("{", a.pairs(), "}")), a.pair("b", a.between("{", a.pairs(), "}"))}
		return a.gap() + a.between("{", []string{a.pair("mcp_servers", a.between("{", entries, "}"))}, "}") + a.gap()
	}
	lines := []string{"[mcp_servers]"}
	if rapid.Bool().Draw(a.T, "inline") {
		lines = append(lines, a.pair("a", a.between("{", a.pairs(), "}")))
	} else {
		for _, pair := range a.pairs() {
			lines = append(lines, a.oneOf("a.", "'a' . ")+pair)
		}
	}
	text := ""
	for _, line := range slices.Concat(lines, []string{"[mcp_servers.b]"}, a.pairs()) {
		text += a.oneOf("\n", "\r\n", "\n\n  ") + line + a.oneOf("", " ", " # c")
	}
	return text + a.gap()
}

// commandLines reads a file as a client would.
func (a author) commandLines(text string) map[string][]string {
	var file struct {
		Servers map[string]struct {
			Command string
			Args    []string
		} `json:"mcp_servers" toml:"mcp_servers"`
	}
	if a.toml {
		must(a, toml.Unmarshal([]byte(text), &file))
	} else {
		data, err := hujson.Standardize([]byte(text))
		must(a, err)
		must(a, json.Unmarshal(data, &file))
	}
	lines := map[string][]string{}
	for name, s := range file.Servers {
		lines[name] = append([]string{s.Command}, s.Args...)
	}
	return lines
}

func TestAnyLayoutWrapsAndComesBack(t *testing.T) {
	testenv.Property(t, 400, func(t *rapid.T) {
		a := author{t, rapid.Bool().Draw(t, "toml")}
		text, agent := a.file(), "a"+rapid.String().Draw(t, "agent")
		after := wrapped(t, text, Flags{"agent": agent})
		got := a.commandLines(after)
		for name, own := range a.commandLines(text) {
			want := slices.Concat([]string{program, "proxy", "--server", name, "--agent", agent, "--"}, own)
			if got[name][2] == "--server="+name {
				want = slices.Replace(want, 2, 4, got[name][2])
			}
			same(t, fmt.Sprintf("%q", want), fmt.Sprintf("%q", got[name]))
		}
		same(t, after, wrapped(t, after, Flags{"agent": agent}))
		for range rapid.IntRange(0, 3).Draw(t, "wraps") {
			after = wrapped(t, after, Flags{a.oneOf(Carried()...): a.oneOf("", "v", "--", "-x")}, a.oneOf("a", "b"))
		}
		same(t, text, unwrapped(t, after))
		same(t, text, unwrapped(t, unwrapped(t, after, "b"), "a"))
	})
}

func FuzzWrap(f *testing.F) {
	for _, text := range samples(f) {
		f.Add(text)
		f.Add(wrapped(f, text, Flags{"agent": "a", "data": "/d"}))
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parseFile("config", []byte(text))
		if err != nil || len(file.entries(program)) == 0 {
			return
		}
		after := unwrapped(t, wrapped(t, text, Flags{"agent": "", "release": "-r", "run": "r"}))
		if !slices.ContainsFunc(file.entries(program), func(e *entry) bool { return e.front != nil }) {
			same(t, text, after)
		}
		unwrapped(t, text)
	})
}
