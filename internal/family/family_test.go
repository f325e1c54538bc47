//go:build unix

package family

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"
)

// begin starts cmd, and waits for its first line. The output ends when all who hold it are gone.
func begin(t *testing.T, cmd *exec.Cmd) (*Family, io.Reader) {
	t.Helper()
	out, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stdout = in
	f, err := Start(cmd)
	in.Close()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Kill(); _ = cmd.Wait(); out.Close() })
	_ = out.SetReadDeadline(time.Now().Add(30 * time.Second))
	lines := bufio.NewReader(out)
	if _, err := lines.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return f, lines
}

func TestTheWholeFamilyEnds(t *testing.T) {
	const deaf = `trap "" TERM; sleep 100 & echo up; wait`
	for name, c := range map[string]struct {
		script, said string
		end          func(*Family)
	}{
		"terminate": {`sleep 100 & echo up; wait`, "", (*Family).terminate},
		"kill":      {deaf, "", (*Family).Kill},
		"deaf":      {deaf, "", func(f *Family) { f.End(20 * time.Millisecond) }},
		"tidy orphan": {
			`(trap "sleep 0.1; echo saved; exit" TERM; echo up; while :; do sleep 0.05; done) &`, "saved\n",
			func(f *Family) { f.End(time.Minute) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command("sh", "-c", c.script)
			f, out := begin(t, cmd)
			if c.said != "" {
				_ = cmd.Wait()
			}
			c.end(f)
			if said, err := io.ReadAll(out); err != nil || string(said) != c.said {
				t.Errorf("got %q, %v; want %q", said, err, c.said)
			}
		})
	}
}

func TestAProcessDiesWithItsStarter(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a signal for a parent's death")
	}
	if os.Getenv("FAMILY_STARTER") != "" {
		cmd := exec.Command("sh", "-c", "sleep 0.2; echo up; exec sleep 100")
		cmd.Stdout = os.Stdout
		go func() {
			runtime.LockOSThread() // the thread ends with the goroutine, and "up" must still come
			_, _ = Start(cmd)
		}()
		time.Sleep(time.Minute)
		return
	}
	starter := exec.Command(os.Args[0], "-test.run="+t.Name())
	starter.Env = append(os.Environ(), "FAMILY_STARTER=1")
	_, out := begin(t, starter)
	_ = starter.Process.Kill()
	if _, err := io.ReadAll(out); err != nil {
		t.Error(err)
	}
}
