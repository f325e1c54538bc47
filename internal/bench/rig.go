package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

// rig is a scratch folder and the programs to measure.
type rig struct {
	dir      string
	self     string
	binaries []string
}

// newRig builds mcpcert, unless binaries names some, with commas between.
func newRig(binaries string) (_ *rig, err error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("the benchmarks read /proc, and so need Linux")
	}
	r := &rig{}
	if r.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if r.dir, err = os.MkdirTemp("", "mcpcert-bench-"); err != nil {
		return nil, err
	}
	if binaries == "" {
		binaries, err = testenv.Build(r.dir, "./cmd/mcpcert")
	}
	for name := range strings.SplitSeq(binaries, ",") {
		if err == nil {
			name, err = exec.LookPath(name)
		}
		if err == nil {
			name, err = filepath.Abs(name)
		}
		r.binaries = append(r.binaries, name)
	}
	if err != nil {
		r.remove()
		return nil, err
	}
	return r, nil
}

func (r *rig) remove() { _ = os.RemoveAll(r.dir) }

// startUpstream returns the server and its address.
func (r *rig) startUpstream(ctx context.Context, c scenario) (*process, string, error) {
	addresses, err := freeAddresses(1)
	if err != nil {
		return nil, "", err
	}
	p, err := startServer(program(ctx, r.self, "serve", "-listen", addresses[0], fmt.Sprint("-kb=", c.kb),
		fmt.Sprint("-sse=", c.framing == sse)), addresses[0])
	return p, addresses[0], err
}

func endpoint(address string) string { return "http://" + address + "/mcp" }

func machine() string {
	_, model, _ := strings.Cut(readProc("/proc/cpuinfo"), "model name")
	model, _, _ = strings.Cut(model, "\n")
	return fmt.Sprintf("%d cores, %s, %s", runtime.NumCPU(), strings.Trim(model, "\t :"), runtime.Version())
}
