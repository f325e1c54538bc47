package inferred

import (
	"crypto/rand"
	"fmt"
	"os"
)

// process is what tells an ancestor from every other process, and whether it is only a go-between.
type process struct {
	parent  int
	started string // ids are used again, but not at the same time
	// launcher says that the client started it only to start this proxy, as it does a shell.
	launcher bool
}

// ClientProcess names the process that started this one, past any launchers in between. If it cannot be told, the
// name is one that no other proxy has.
func ClientProcess() string {
	const maxLaunchers = 8
	name := rand.Text()
	host, _ := os.Hostname()
	for pid, steps := os.Getppid(), 0; pid > 0 && steps <= maxLaunchers; steps++ {
		ancestor, err := inspect(pid)
		if err != nil {
			break
		}
		if name = fmt.Sprint(host, " ", pid, " ", ancestor.started); !ancestor.launcher {
			break
		}
		pid = ancestor.parent
	}
	return name
}
