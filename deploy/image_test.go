package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/internal/stacktest"
	"github.com/mcpcert/mcpcert/internal/testenv"
)

// binary is mcpcert, built from this checkout.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "mcpcert-deploy")
	if err == nil {
		defer os.RemoveAll(dir)
		binary, err = testenv.Build(dir, "./cmd/mcpcert")
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func TestTheBuildContextHasEveryPackageOfTheProgram(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", "../cmd/mcpcert")
	list.Env = append(os.Environ(), "CGO_ENABLED=0")
	dirs, patterns := strings.TrimSpace(stacktest.Output(t, list)), strings.Split(stacktest.Read(t, ".dockerignore"), "\n")
	for dir := range strings.SplitSeq(dirs, "\n") {
		path, err := filepath.Rel(testenv.Root(), dir)
		stacktest.Check(t, err)
		included := false
		for _, pattern := range patterns {
			if folder, includes := strings.CutPrefix(pattern, "!"); strings.HasPrefix(filepath.ToSlash(path)+"/", folder+"/") {
				included = includes
			}
		}
		if !included {
			t.Errorf(".dockerignore leaves out %s", path)
		}
	}
}

func TestTheImageBuildsWithTheModulesGo(t *testing.T) {
	wanted := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(stacktest.Read(t, "go.mod"))[1]
	if !slices.Contains(strings.Fields(stacktest.Read(t, "deploy/Dockerfile")), "golang:"+wanted) {
		t.Errorf("go.mod asks for Go %s, and the Dockerfile has another", wanted)
	}
}
