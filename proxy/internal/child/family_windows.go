package child

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// family is the server. All that it starts is in the proxy's job, which Windows kills when the proxy ends.
type family struct{ process *os.Process }

func newCommand(command []string) (*exec.Cmd, error) {
	cmd := exec.Command(command[0], command[1:]...) // looks the name up by PATHEXT
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	path, err := exec.LookPath(cmd.Path)
	if err != nil || !isBatchFile(path) {
		return cmd, err
	}
	line, err := batchCommandLine(path, command[1:])
	if err != nil {
		return nil, err
	}
	cmd = exec.Command(cmp.Or(os.Getenv("ComSpec"), "cmd.exe"))
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: line}
	return cmd, cmd.Err
}

func newPipe() (read, write *os.File, err error) { return os.Pipe() }

func startFamily(cmd *exec.Cmd) (*family, error) {
	joinJob()
	// The console sends Ctrl-C to the server too; the proxy stays to record how it ends.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &family{cmd.Process}, nil
}

// joinJob puts the proxy itself in the job, so that no grandchild can start before its parent has joined. The handle
// stays open for life. If there is no job to be had, the server has only the end of its input to go by.
func joinJob() {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		_ = windows.AssignProcessToJobObject(job, windows.CurrentProcess())
	}
}

func (f *family) terminate()        { f.kill() }
func (f *family) kill()             { _ = f.process.Kill() }
func (*family) end(<-chan struct{}) {}

// hungUp reports whether w is a pipe that nobody reads any more, which a write of nothing finds out.
func hungUp(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	var written uint32
	return windows.WriteFile(windows.Handle(file.Fd()), nil, &written, nil) != nil
}
