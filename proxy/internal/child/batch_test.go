package child

import (
	"strings"
	"testing"
)

func TestBatchCommandLine(t *testing.T) {
	const start = `cmd.exe /e:on /v:off /d /s /c ""C:\Program Files\nodejs\npx.cmd" `
	for arg, want := range map[string]string{
		"@scope/server":  `@scope/server`,
		"":               `""`,
		`C:\My Files\`:   `"C:\My Files\\"`,
		`say "hi" & del`: `"say ""hi"" & del"`,
		`a\"b`:           `"a\\""b"`,
		"%PATH%":         `"%%cd:~,%PATH%%cd:~,%"`,
	} {
		got, err := batchCommandLine(`C:\Program Files\nodejs\npx.cmd`, []string{arg})
		if err != nil || got != start+want+`"` {
			t.Errorf("%q: got %s (%v), want %s", arg, strings.TrimPrefix(got, start), err, want)
		}
	}
	if _, err := batchCommandLine("npx.cmd", []string{"a\nb"}); err == nil {
		t.Error("a line break was let through")
	}
	if !isBatchFile(`C:\NPX.CMD`) || isBatchFile(`C:\node.exe`) {
		t.Error("batch files are not told from programs")
	}
}
