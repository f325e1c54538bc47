package inferred

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

var launchers = []string{"cmd.exe", "powershell.exe", "pwsh.exe", "sh.exe", "bash.exe"}

func inspect(pid int) (process, error) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return process{}, err
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // it was only read

	var started, exited, kernel, user windows.Filetime
	if err := windows.GetProcessTimes(handle, &started, &exited, &kernel, &user); err != nil {
		return process{}, err
	}
	found := process{started: fmt.Sprint(started.Nanoseconds())}

	var info windows.PROCESS_BASIC_INFORMATION
	path := make([]uint16, 1024)
	size := uint32(len(path))
	if windows.QueryFullProcessImageName(handle, 0, &path[0], &size) == nil && windows.NtQueryInformationProcess(
		handle, windows.ProcessBasicInformation, unsafe.Pointer(&info), uint32(unsafe.Sizeof(info)), nil) == nil {
		found.parent = int(info.InheritedFromUniqueProcessId)
		found.launcher = slices.Contains(launchers, strings.ToLower(filepath.Base(windows.UTF16ToString(path))))
	}
	return found, nil
}
