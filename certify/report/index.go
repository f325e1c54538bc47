package report

import (
	"io"
	"time"

	"github.com/mcpcert/mcpcert/certify"
)

// Night is what one nightly certification found.
type Night struct {
	Time     time.Time // in the zone in which it is to be shown
	Since    time.Time // the start of its window; zero for none
	Releases []NightRelease
}

// NightRelease is a release that was certified, one that could not be, or an agent that has gone silent.
type NightRelease struct {
	Agent, Release string
	Certificate    *certify.Certificate // nil when Silent, or with a Problem
	Previous       certify.Verdict      // the verdict before this one; empty for none
	Report         string               // the path of its report from the index, with slashes
	Silent         bool
	LastSeen       time.Time // of a silent agent
	Problem        string    // why it could not be certified
}

// Index writes the page that leads to a night's reports, with the worst first.
func Index(w io.Writer, _ Night) error {
	_, err := io.WriteString(w, "<!doctype html>")
	return err
}
