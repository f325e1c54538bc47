package deploy

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/mcpcert/mcpcert/internal/stacktest"
	"github.com/mcpcert/mcpcert/internal/testenv"
)

type workflow struct {
	Permissions map[string]string
	Jobs        map[string]struct {
		Steps []struct {
			Run string
			Env map[string]string
		}
	}
}

func workflowFiles(t *testing.T) []string {
	files, _ := filepath.Glob(filepath.Join(testenv.Root(), "examples", "github-actions", "*.yml"))
	if len(files) == 0 {
		t.Fatal("no workflow was found")
	}
	return files
}

func TestWorkflowsPassActionlint(t *testing.T) {
	args := append([]string{"-shellcheck", stacktest.Tool(t, "shellcheck")}, workflowFiles(t)...)
	stacktest.Output(t, stacktest.Command(t, nil, stacktest.Tool(t, "actionlint"), args...))
}

func TestWorkflowsOnlyReadAndUseRealFlags(t *testing.T) {
	for _, file := range workflowFiles(t) {
		var w workflow
		text, err := os.ReadFile(file)
		stacktest.Check(t, err)
		stacktest.Check(t, yaml.Unmarshal(text, &w))
		if !maps.Equal(w.Permissions, map[string]string{"contents": "read"}) {
			t.Errorf("%s has the permissions %v", file, w.Permissions)
		}
		var helps string
		for _, job := range w.Jobs {
			for _, step := range job.Steps {
				if strings.Contains(step.Run, "${{") {
					t.Errorf("%s pastes an expression into a script:\n%s", file, step.Run)
				}
				if strings.Contains(step.Run, "mcpcert ") {
					helps += parseCommands(t, step.Run, step.Env)
				}
			}
		}
		if !strings.Contains(helps, "Usage:") {
			t.Errorf("%s starts no mcpcert", file)
		}
	}
}

// parseCommands runs a script in which mcpcert reads its flags, and then only prints its help.
func parseCommands(t *testing.T, script string, variables map[string]string) string {
	env := []string{"PROGRAM=" + binary, "GITHUB_SHA=0123abc"}
	for name := range variables {
		env = append(env, name+"=some-value")
	}
	const stand = `mcpcert() { "$PROGRAM" "$1" --help "${@:2}"; }` + "\n"
	return stacktest.Output(t, stacktest.Command(t, env, testenv.Program(t, "bash"), "-euc", stand+script))
}
