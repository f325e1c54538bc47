//go:build unix

package journal

import "syscall"

// deleted reports whether an open file has lost its last name.
func deleted(f file) bool {
	info, err := f.Stat()
	if err != nil {
		return false
	}
	stat, known := info.Sys().(*syscall.Stat_t)
	return known && stat.Nlink == 0
}
