package console

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

// runAddress makes the links of one run.
type runAddress struct {
	telemetry.Labels
	carried url.Values // what its links pass on, such as the queue
}

// To leads to a path below the run's, with more of a query.
func (a runAddress) To(below string, pairs ...string) string {
	path := "/runs/" + url.PathEscape(a.Run)
	if a.Run == "." || a.Run == ".." || a.Run == "/" { // these are steps in a path, however they are escaped
		path, pairs = "/runs/-", append(pairs, "id", a.Run)
	}
	for name := range a.carried {
		pairs = append(pairs, name, a.carried.Get(name))
	}
	return link(path+below, append(pairs, "agent", a.Agent, "release", a.Release)...)
}

// Call leads to a call in the timeline, or with 0 to the run.
func (a runAddress) Call(number int) string {
	if number == 0 {
		return a.To("")
	}
	return a.To("", "call", strconv.Itoa(number)) + "#call-" + strconv.Itoa(number)
}

// Path is the run's link without its query, for a form.
func (a runAddress) Path() string {
	path, _, _ := strings.Cut(a.To(""), "?")
	return path
}

// Query is the rest of that link.
func (a runAddress) Query() (url.Values, error) {
	_, query, _ := strings.Cut(a.To(""), "?")
	return url.ParseQuery(query)
}
