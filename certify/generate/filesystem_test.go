package generate

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/mcpclient"
	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
)

func filesystemServer(t *testing.T, dir string) (*mcpclient.Session, []telemetry.Tool) {
	t.Helper()
	script := filepath.Join(testenv.Root(), "internal/e2e/node/node_modules",
		"@modelcontextprotocol/server-filesystem/dist/index.js")
	if _, err := os.Stat(script); err != nil {
		testenv.Missing(t, "this test needs the npm packages that make test installs: %v", err)
	}
	server := mcpclient.Server{Command: []string{testenv.Program(t, "node"), script, dir}}
	session, err := mcpclient.Connect(t.Context(), server, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	tools, err := session.Tools(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return session, tools
}

// folderCase is a folder, what is on record of it, and a text that its suite must have. In texts, @ is its path.
type folderCase struct {
	name, folder string
	files        fstest.MapFS
	history      [][2]string
	blind        bool
	uses         string
}

func TestEveryTaskForTheFilesystemServerCanBeDoneAgainAndAgain(t *testing.T) {
	few := fstest.MapFS{
		"a.txt": {Data: []byte("one\n")}, "my notes.md": {Data: []byte("two")}, "docs/b.json": {Data: []byte("{}")},
		"Makefile": {Data: []byte("all:")}, ".env": {Data: []byte("A=1")},
	}
	history := [][2]string{
		{"write_file", `{"path":"@/old.txt","content":"one"}`},
		{"read_text_file", `{"path":"@/old.txt"}`},
		{"move_file", `{"source":"@/old.txt","destination":"@/a.txt"}`},
		{"edit_file", `{"path":"@/a.txt","edits":[{"oldText":"zero","newText":"one"}]}`},
		{"read_text_file", `{"path":"@/a.txt","head":77}`},
		{"list_directory", `{"path":"@/docs"}`},
	}
	for _, c := range []folderCase{
		{name: "empty", uses: `"@".`},
		{name: "files", files: few, uses: "@/docs/b.json"},
		{name: "recorded", files: few, history: history, uses: "head: 77"},
		{name: "blind", blind: true, uses: "path: " + ownMark},
		{name: "blind and recorded", files: few, history: history, blind: true, uses: "@/" + ownMark},
		{name: "scratch", folder: scratchMark + "1", files: few, uses: "path: a.txt"},
	} {
		t.Run(c.name, c.check)
	}
}

func (c folderCase) check(t *testing.T) {
	t.Parallel()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	dir = filepath.Join(dir, c.folder)
	if err := os.CopyFS(dir, c.files); err != nil {
		t.Fatal(err)
	}
	session, tools := filesystemServer(t, dir)
	o := Options{Lists: []telemetry.ToolList{{Tools: tools}}, Count: 45, Seed: 1}
	for _, call := range c.history {
		o.Recorded = append(o.Recorded, recordedCall(call[0], strings.ReplaceAll(call[1], "@", filepath.ToSlash(dir))))
	}
	if !c.blind {
		o.Probe = func(ctx context.Context, _, tool string, arguments json.RawMessage) (json.RawMessage, error) {
			if hintsOf(tools, tool).ReadOnly != telemetry.Yes {
				t.Errorf("%s was called", tool)
			}
			return session.Call(ctx, tool, arguments)
		}
	}
	result := generated(t, o)
	text := asYAML(t, result.Suite)
	if len(result.Suite.Tasks) != o.Count || len(result.Skipped)+len(result.Unset) > 0 {
		t.Errorf("%d tasks, without %v and %v", len(result.Suite.Tasks), result.Skipped, result.Unset)
	}
	if !strings.Contains(strings.ReplaceAll(text, dir, "@"), c.uses) || strings.Contains(text, ".env") ||
		strings.Contains(text, scratchMark) {
		t.Errorf("the suite should have %q:\n%s", c.uses, text)
	}
	doAll(t, session, tools, result.Suite)
	for name, file := range c.files {
		if now, _ := fs.ReadFile(os.DirFS(dir), name); string(now) != string(file.Data) {
			t.Errorf("%s was changed", name)
		}
	}
	if again := asYAML(t, generated(t, o).Suite); c.name == "empty" && again != text {
		t.Error("what the tasks left behind changed the suite")
	}
}

func hintsOf(tools []telemetry.Tool, name string) telemetry.ToolHints {
	return tools[slices.IndexFunc(tools, func(tool telemetry.Tool) bool { return tool.Name == name })].Annotations
}

// doAll makes each task's calls five times over, eight tasks at once, and grades them.
func doAll(t *testing.T, session *mcpclient.Session, tools []telemetry.Tool, s *suite.Suite) {
	var group errgroup.Group
	group.SetLimit(8)
	for _, task := range s.Tasks {
		group.Go(func() error {
			for trial := range 5 {
				run := runOf(task, strings.Join(task.Answer.Contains, " "))
				for i := range run.Calls {
					call := &run.Calls[i]
					result, err := session.Call(t.Context(), call.Tool, json.RawMessage(call.Arguments.JSON))
					if err != nil || strings.Contains(string(result), `"isError":true`) || strings.Contains(string(result), "Error - ") {
						return fmt.Errorf("%s, trial %d: %s %s: %s %w", task.ID, trial, call.Tool, call.Arguments.JSON, result, err)
					}
					call.Result.JSON, call.ReadOnly = string(result), hintsOf(tools, call.Tool).ReadOnly
				}
				if got := (grade.Grader{Suite: s}).Grade(run); got.Passed != telemetry.Yes {
					return fmt.Errorf("%s, trial %d: %+v", task.ID, trial, got)
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
}

// runOf returns the run of an agent that makes a task's expected calls in order.
func runOf(task *suite.Task, answer string) *telemetry.Run {
	run := &telemetry.Run{Object: &telemetry.RunObject{Answer: &telemetry.Text{Text: answer}}}
	run.Task = task.ID
	for i, s := range task.Expect {
		call := recordedCall(string(s.Tool[0]), string(argumentsOf(s)))
		call.Start = time.Unix(int64(i), 0)
		run.Calls = append(run.Calls, *call)
	}
	return run
}
