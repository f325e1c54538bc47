// Command dist builds the archives of a release. It is run by make dist, from the checkout's top folder.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const program = "./cmd/mcpcert"

func main() {
	version := flag.String("version", "", "what mcpcert --version is to say")
	out := flag.String("out", "dist", "the folder for the archives")
	flag.Parse()
	if err := release(*out, *version, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func release(out, version string, names []string) error {
	if !regexp.MustCompile(`^\w[\w.+-]*$`).MatchString(version) {
		return fmt.Errorf("the version %q must be of letters, digits and . + - _, such as VERSION=v1.2.0", version)
	}
	platforms, err := parsePlatforms(names)
	if err != nil {
		return err
	}
	documents, err := readDocuments()
	if err != nil {
		return err
	}
	if err := clearEarlier(out); err != nil {
		return err
	}
	var sums []byte
	for _, p := range platforms {
		built, err := p.build(version)
		if err != nil {
			return fmt.Errorf("build for %s/%s: %w", p.os, p.arch, err)
		}
		name, archive, err := p.pack(version, append(built, documents...))
		if err != nil {
			return err
		}
		if err := publish(filepath.Join(out, name), archive); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return publish(filepath.Join(out, "SHA256SUMS"), sums)
}

// clearEarlier leaves no archive in the folder that the new checksums would not cover.
func clearEarlier(out string) error {
	err := os.MkdirAll(out, 0o750)
	for _, pattern := range []string{"mcpcert_*.tar.gz", "mcpcert_*.zip", "SHA256SUMS"} {
		earlier, _ := filepath.Glob(filepath.Join(out, pattern))
		for _, path := range earlier {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

func publish(path string, content []byte) error {
	fmt.Println(path)
	return os.WriteFile(path, content, 0o644) //nolint:gosec // it is there to be handed out
}

// output runs a program, with more variables, and returns what it printed.
func output(variables []string, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), variables...), os.Stderr
	printed, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", name, args[0], err)
	}
	return strings.TrimSpace(string(printed)), nil
}
