package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
)

// The formats that only a certificate has.
const (
	formatMarkdown format = "markdown"
	formatJUnit    format = "junit"
	formatHTML     format = "html"
)

func (f *format) registerForCertificate(flags *pflag.FlagSet) {
	*f = formatText
	choiceVar(flags, f, "format", "how to print", formatText, formatJSON, formatMarkdown, formatJUnit, formatHTML)
}

// formatOfFile returns "" for a name that tells no format.
func formatOfFile(path string) format {
	return map[string]format{
		".html": formatHTML, ".md": formatMarkdown, ".xml": formatJUnit, ".json": formatJSON,
	}[strings.ToLower(filepath.Ext(path))]
}

// checkReports finds out, before any work is spent, whether each report can be written. It makes their folders.
func (o *certifyOptions) checkReports() error {
	for _, path := range o.reports {
		switch {
		case formatOfFile(path) == "":
			return fmt.Errorf("--report %q: the name must end in .html, .md, .xml (JUnit) or .json", path)
		case isSameFile(path, o.baseline): // a release that failed would be the next one's baseline
			return fmt.Errorf("--report %q would overwrite the baseline; give another name", path)
		case isSameFile(path, o.suite):
			return fmt.Errorf("--report %q would overwrite the suite; give another name", path)
		}
	}
	for _, path := range o.reports {
		if err := tryReportFile(path); err != nil {
			return fmt.Errorf("--report %q cannot be written: %w", path, err)
		}
	}
	return nil
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// tryReportFile leaves a file that exists as it is, and no empty one that CI could take for a report.
func tryReportFile(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	_, absent := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if err = file.Close(); errors.Is(absent, fs.ErrNotExist) {
		return errors.Join(err, os.Remove(path))
	}
	return err
}
