package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// process is a program that the benchmark started.
type process struct {
	cmd   *exec.Cmd
	said  bytes.Buffer // its stderr, to be read once it has ended
	ended chan struct{}
}

// program prepares a command that none of the user's own settings of mcpcert reach.
func program(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "MCPCERT_") || strings.HasPrefix(variable, "OTEL_")
	})
	// Killed, nginx would leave its workers behind.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

func start(cmd *exec.Cmd) (*process, error) {
	p := &process{cmd: cmd, ended: make(chan struct{})}
	cmd.Stderr = &p.said
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // ProcessState has the status, for those who ask
		close(p.ended)
	}()
	return p, nil
}

// startServer returns once the program listens at address.
func startServer(cmd *exec.Cmd, address string) (*process, error) {
	p, err := start(cmd)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline) && !p.endsWithin(5*time.Millisecond); {
		if conn, err := net.Dial("tcp", address); err == nil {
			return p, conn.Close()
		}
	}
	return nil, p.explain(fmt.Errorf("%s does not listen at %s", cmd.Path, address))
}

func (p *process) endsWithin(d time.Duration) bool {
	select {
	case <-p.ended:
		return true
	case <-time.After(d):
		return false
	}
}

func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	if !p.endsWithin(30 * time.Second) {
		_ = p.cmd.Process.Kill()
		<-p.ended
	}
}

// explain stops the process, and adds its last words to an error.
func (p *process) explain(err error) error {
	p.stop()
	if said := bytes.TrimSpace(p.said.Bytes()); err != nil && len(said) > 0 {
		return errors.Join(err, fmt.Errorf("%s said: %s", filepath.Base(p.cmd.Path), said[max(len(said)-2*kb, 0):]))
	}
	return err
}

// freeAddresses returns n different addresses on loopback.
func freeAddresses(n int) (addresses []string, _ error) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

// footprint is what processes have used. Memory is resident, in bytes.
type footprint struct {
	cpu          time.Duration
	memory, peak float64
	files        int
}

// footprint sums over the process and its descendants, but for the benchmark's own stdio server.
func (p *process) footprint() (f footprint) {
	children, ticks := map[string][]string{}, map[string]float64{}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is good
	for _, path := range stats {
		stat, pid := readProc(path), filepath.Base(filepath.Dir(path))
		// These follow the program's name, which may hold spaces: proc(5).
		const parent, user, system = 1, 11, 12
		if fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:]); len(fields) > system {
			children[fields[parent]] = append(children[fields[parent]], pid)
			ticks[pid] = number(fields[user]) + number(fields[system])
		}
	}
	for queue := []string{strconv.Itoa(p.cmd.Process.Pid)}; len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		queue = append(queue, children[pid]...)
		if _, args, _ := strings.Cut(readProc("/proc/"+pid+"/cmdline"), "\x00"); strings.HasPrefix(args, "serve\x00") {
			continue
		}
		status := readProc("/proc/" + pid + "/status")
		files, _ := os.ReadDir("/proc/" + pid + "/fd") // a process that has ended has none
		f.cpu += time.Duration(ticks[pid]) * 10 * time.Millisecond
		f.memory += statusBytes(status, "VmRSS:")
		f.peak += statusBytes(status, "VmHWM:")
		f.files += len(files)
	}
	return f
}

// readProc returns nothing for a process that has just ended.
func readProc(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func statusBytes(status, key string) float64 {
	_, rest, _ := strings.Cut(status, key)
	value, _, _ := strings.Cut(rest, "kB")
	return number(value) * kb
}

// number reads what the kernel or Prometheus printed; 0 if it printed nothing.
func number(text string) float64 {
	n, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return n
}
