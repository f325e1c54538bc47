package agent

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestACommandGetsThePromptAsItIs(t *testing.T) {
	const prompt = "say \"{mcp_config}\"; $(id) `id` %PATH%\n{scratch}"
	trial := &Trial{Prompt: prompt, ConfigPath: "c.json", Scratch: "dir", Env: []string{"MCPCERT_RUN=r1"}}
	got := verdict(Command{playing("echo", "{prompt}", "--in={mcp_config},{scratch}")}.Do(t.Context(), trial))
	if want := "done: " + prompt + " / " + prompt + "|--in=c.json,dir|" + prompt + "|r1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACommandsEndings(t *testing.T) {
	long, killed := strings.Repeat("p", 4<<20), "failed: the agent ended with signal: killed"
	if runtime.GOOS == "windows" {
		killed = "failed: the agent ended with exit status"
	}
	for _, c := range []struct {
		words        []string
		prompt, want string
	}{
		{playing("deaf"), long, "done: ppp"},
		{playing("echo"), "a\x00b", "done: a\x00b / |a\x00b|"},
		{playing("kill"), "p", killed},
		{playing("echo", "{prompt}"), "a\x00b", "void: the prompt has a NUL"},
		{playing("echo", "{prompt}"), long, "void: the prompt, of 4194304 bytes, is too long"},
		{[]string{"no-such-agent"}, "p", `void: start the agent: there is no program "no-such-agent"`},
		{nil, "p", "void: the agent's command is empty"},
	} {
		got := verdict(Command{c.words}.Do(t.Context(), &Trial{Prompt: c.prompt}))
		expect(t, got[:min(len(got), 200)], c.want)
	}
}

func TestACrashKeepsTheLastWordsButNoSecret(t *testing.T) {
	o, err := Command{playing("crash")}.Do(t.Context(), &Trial{Prompt: "p", Env: []string{"API_KEY=" + secret}})
	expect(t, verdict(o, err), "failed: the agent ended with exit status 3; its last words: …")
	if said(o) != "p / half" || !strings.Contains(o.Failure, "[31mbad ") || strings.Contains(o.Failure, "\x1b") ||
		len(o.Failure) > 700 {
		t.Errorf("got %+v", o)
	}
}

func TestAHugeAnswerIsCutAndMended(t *testing.T) {
	o, err := Command{playing("flood")}.Do(t.Context(), &Trial{})
	if err != nil || o.Failure != "" {
		t.Fatal(err, o.Failure)
	}
	if got := o.Messages[1].Text; !got.Cut || len(got.Text) != maxAnswer+2 || !strings.HasPrefix(got.Text, "a\uFFFDx") {
		t.Errorf("got %d bytes, cut: %v", len(got.Text), got.Cut)
	}
}

// hold keeps a connection open for as long as the process lives.
func hold(address string) {
	if conn, err := net.Dial("tcp", address); err == nil {
		fmt.Fprint(os.Stderr, ".")
		_, _ = conn.Read(make([]byte, 1))
	}
}

func TestNoGrandchildSurvives(t *testing.T) {
	late, expire := untilExpired(t)
	stopped, stop := context.WithCancel(t.Context())
	defer stop()
	for _, c := range []struct {
		ctx  context.Context
		end  func()
		args []string
		want string
	}{
		{t.Context(), func() {}, nil, "done: p / started"},
		{late, expire, []string{"stay"}, "failed: " + outOfTime},
		{stopped, stop, []string{"stay"}, "void: context canceled"},
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		got := make(chan string)
		go func() {
			words := append(playing("parent", listener.Addr().String()), c.args...)
			got <- verdict(Command{words}.Do(c.ctx, &Trial{Prompt: "p"}))
		}()
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		c.end()
		expect(t, <-got, c.want)
		_ = conn.SetDeadline(time.Now().Add(10 * time.Second))
		if _, err := conn.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%s: the grandchild lives", c.want)
		}
		conn.Close()
		listener.Close()
	}
}

func TestABatchFileGetsNoPrompt(t *testing.T) {
	for _, c := range []struct {
		path, word, filled string
		refused            bool
	}{
		{`C:\agent.CMD`, "{prompt}", "hello", true},
		{`C:\agent.bat. `, "-p={prompt}", "-p=hello", true},
		{`C:\agent.cmd`, "{scratch}", `C:\R&D`, true},
		{`C:\agent.cmd`, "{mcp_config}", `C:\tmp\mcp.json`, false},
		{`C:\agent.exe`, "{prompt}", `a & "b"`, false},
	} {
		if err := (Command{[]string{"agent", c.word}}).checkBatch(c.path, []string{c.filled}); (err != nil) != c.refused {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func BenchmarkCommand(b *testing.B) {
	for b.Loop() {
		if o, err := (Command{[]string{"cat"}}).Do(b.Context(), &Trial{Prompt: "p"}); err != nil || o.Failure != "" {
			b.Fatal(err, o.Failure)
		}
	}
}
