package journal

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Names carry all of the journal's state, because renaming and deleting work on a full disk and survive a kill.
const (
	folderSuffix = ".v1"     // WRITER.DESTINATIONS.v1
	importPrefix = "import-" // of a Stage's WRITER

	lockName   = "lock"   // locked while the writer lives
	stagedName = "staged" // nothing in the folder counts yet
	hurryName  = "hurry"  // a reader waits for the open segment

	openSuffix   = ".open"  // NUMBER.open
	startSuffix  = ".start" // SPAN.start: a record that counts only if the writer ends without deleting it
	sealedSuffix = ".seg"   // NUMBER.CALLS.SIZE.DESTINATIONS.seg, or the same with a SPAN
)

// newWriterID returns a name that is unique across a fleet, and sorts by time.
func newWriterID() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:13])
}

func folderName(writer string, destinations []Destination) string {
	return writer + "." + joinDestinations(destinations) + folderSuffix
}

func parseFolderName(name string) (writer string, destinations []Destination, ok bool) {
	name, known := strings.CutSuffix(name, folderSuffix)
	writer, list, ok := strings.Cut(name, ".")
	return writer, splitDestinations(list), known && ok
}

// sealedName is what the name of a sealed segment says.
type sealedName struct {
	stem    string
	calls   int64 // tool calls
	size    int64
	waiting []Destination // those that do not have it yet
}

func (n sealedName) String() string {
	return fmt.Sprintf("%s.%d.%d.%s%s", n.stem, n.calls, n.size, joinDestinations(n.waiting), sealedSuffix)
}

func parseSealedName(name string) (sealedName, bool) {
	name, sealed := strings.CutSuffix(name, sealedSuffix)
	parts := strings.Split(name, ".")
	if !sealed || len(parts) != 4 {
		return sealedName{}, false
	}
	calls, badCalls := strconv.ParseInt(parts[1], 10, 64)
	size, badSize := strconv.ParseInt(parts[2], 10, 64)
	return sealedName{parts[0], calls, size, splitDestinations(parts[3])}, badCalls == nil && badSize == nil
}

func joinDestinations(destinations []Destination) string {
	names := make([]string, len(destinations))
	for i, destination := range destinations {
		names[i] = string(destination)
	}
	return strings.Join(names, "+")
}

func splitDestinations(list string) []Destination {
	var destinations []Destination
	for name := range strings.SplitSeq(list, "+") {
		destinations = append(destinations, Destination(name))
	}
	return destinations
}

// list returns the names in a folder, in order. A folder that is not there has none.
func list(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !absent(err) {
		return nil, err
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, nil
}

// remove deletes a file, unless somebody else has.
func remove(path string) error {
	if err := os.Remove(path); !absent(err) {
		return err
	}
	return nil
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }
