package inferred

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func inspect(pid int) (process, error) {
	dir := "/proc/" + strconv.Itoa(pid)
	stat, err := os.ReadFile(dir + "/stat")
	if err != nil {
		return process{}, err
	}
	// The fields are counted from the end of the name, which may hold anything.
	const parentField, startField = 1, 19
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= startField {
		return process{}, fmt.Errorf("%s/stat has too few fields", dir)
	}
	parent, err := strconv.Atoi(fields[parentField])
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return process{parent: parent, started: string(boot) + fields[startField], launcher: sharesInput(dir)}, err
}

// sharesInput knows a launcher whatever its name: it reads from the very pipe that the client writes requests to.
func sharesInput(dir string) bool {
	ours, _ := os.Readlink("/proc/self/fd/0")
	theirs, _ := os.Readlink(dir + "/fd/0")
	return ours == theirs && (strings.HasPrefix(ours, "pipe:") || strings.HasPrefix(ours, "socket:"))
}
