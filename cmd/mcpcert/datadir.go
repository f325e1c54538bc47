package main

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
)

// dataPath returns where the data folder is. Whatever first writes to it makes it, private to its owner.
func (a *app) dataPath() (string, error) {
	if a.dataFlag != "" {
		return filepath.Abs(a.dataFlag)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		// MCP clients start their servers with few variables, or none.
		if account, err := user.Current(); err == nil {
			home = account.HomeDir
		}
	}
	state := stateFolder(runtime.GOOS, home, os.Getenv)
	if state == "" {
		return "", errors.New("there is no home folder to keep data in: name a folder with --data or MCPCERT_DATA")
	}
	return filepath.Join(state, "mcpcert"), nil
}

// stateFolder returns where a system's programs keep a user's state, or "" if that is not known.
func stateFolder(system, home string, getenv func(string) string) string {
	named, below := getenv("XDG_STATE_HOME"), ".local/state"
	switch system {
	case "windows":
		named, below = getenv("LOCALAPPDATA"), "AppData/Local"
	case "darwin":
		named, below = "", "Library/Application Support"
	}
	switch {
	case filepath.IsAbs(named):
		return named
	case home == "":
		return ""
	}
	return filepath.Join(home, filepath.FromSlash(below))
}
