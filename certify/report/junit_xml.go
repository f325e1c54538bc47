package report

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/mcpcert/mcpcert/certify"
)

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Skipped   int         `xml:"skipped,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Skipped *junitProblem `xml:"skipped"`
	Error   *junitProblem `xml:"error"`
	Failure *junitProblem `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// newJUnitCase repeats the message in the body, since some readers show only the one and some only the other.
func newJUnitCase(name string, verdict certify.Verdict, message string, details ...string) junitCase {
	lines := []string{jobText(message, 0)}
	for _, detail := range details {
		lines = append(lines, jobText(detail, 0))
	}
	problem := &junitProblem{Type: string(verdict), Message: lines[0], Text: strings.Join(lines, "\n")}
	c := junitCase{Name: jobText(name, 0)}
	switch verdict {
	case certify.Pass:
		c.Output = problem.Text
	case certify.Fail:
		c.Failure = problem
	case certify.Off:
		c.Skipped, problem.Type = problem, ""
	default:
		c.Error, problem.Type = problem, string(certify.Inconclusive)
	}
	return c
}

// add adds a suite, unless it is empty. No name holds the release, so that CI can follow a case from one to the next.
func (f *junitFile) add(c *certify.Certificate, name string, cases []junitCase) {
	if len(cases) == 0 {
		return
	}
	suite := junitSuite{Name: jobText(c.Agent+"."+name, 0), Timestamp: c.Time.UTC().Format("2006-01-02T15:04:05")}
	for _, one := range cases {
		switch {
		case one.Failure != nil:
			suite.Failures++
		case one.Error != nil:
			suite.Errors++
		case one.Skipped != nil:
			suite.Skipped++
		}
		one.Class = suite.Name
		suite.Tests, suite.Cases = suite.Tests+1, append(suite.Cases, one)
	}
	f.Tests, f.Failures, f.Errors = f.Tests+suite.Tests, f.Failures+suite.Failures, f.Errors+suite.Errors
	f.Suites = append(f.Suites, suite)
}

// writeTo relies on the encoder to replace what XML forbids, and to escape line breaks: each line starts with a tag.
func (f *junitFile) writeTo(w io.Writer) error {
	text, err := xml.MarshalIndent(f, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	return err
}
