package journal

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// listedFolder is a writer's folder as another process sees it.
type listedFolder struct {
	dir          string
	writer       string
	destinations []Destination
	names        []string
}

// listFolders returns the folders of this format that name a destination, oldest first.
func listFolders(dir string, destination Destination) (folders []listedFolder, err error) {
	names, err := list(dir)
	for _, name := range names {
		writer, destinations, ok := parseFolderName(name)
		if ok && slices.Contains(destinations, destination) {
			path := filepath.Join(dir, name)
			files, cause := list(path)
			folders, err = append(folders, listedFolder{path, writer, destinations, files}), errors.Join(err, cause)
		}
	}
	return folders, err
}

// OtherFormats returns the folders that a later release wrote. Nothing here reads or changes them.
func OtherFormats(dir string) []string {
	versioned := regexp.MustCompile(`\.v\d+$`)
	names, _ := list(dir) // Waiting reports a journal that cannot be read
	return slices.DeleteFunc(names, func(name string) bool {
		return !versioned.MatchString(name) || filepath.Ext(name) == folderSuffix
	})
}

// Segment is a sealed segment that a destination does not have yet.
type Segment struct {
	Writer string
	// Orphan says that its writer has closed, or was adopted.
	Orphan bool

	dir         string
	name        sealedName
	destination Destination
}

// Waiting lists the segments that a destination lacks, each writer's in order. With an error, it still returns
// those that it could list.
func Waiting(dir string, destination Destination) ([]*Segment, error) {
	var segments []*Segment
	folders, err := listFolders(dir, destination)
	for _, folder := range folders {
		orphan := !slices.Contains(folder.names, lockName)
		for _, name := range folder.names {
			if sealed, ok := parseSealedName(name); ok && slices.Contains(sealed.waiting, destination) {
				segments = append(segments, &Segment{folder.writer, orphan, folder.dir, sealed, destination})
			}
		}
	}
	return segments, err
}

// Name is the name of the segment's batch. It never changes, and no other segment has it.
func (s *Segment) Name() string { return s.Writer + "-" + s.name.stem }

// Follows reports whether the same writer wrote the other segment earlier.
func (s *Segment) Follows(other *Segment) bool {
	return s.Writer == other.Writer && s.name.stem > other.name.stem
}

// Path is where the segment was last seen.
func (s *Segment) Path() string { return filepath.Join(s.dir, s.name.String()) }

// Done notes that the destination has the segment, and deletes it if no other waits.
func (s *Segment) Done() (err error) {
	// Windows refuses while another destination is reading the file, which takes a moment.
	for range 5 {
		if err = s.follow(s.strikeDestination); err == nil || absent(err) {
			return nil
		}
		time.Sleep(pollEvery)
	}
	return err
}

func (s *Segment) strikeDestination() error {
	rest := s.name
	rest.waiting = slices.DeleteFunc(slices.Clone(rest.waiting), func(d Destination) bool { return d == s.destination })
	if len(rest.waiting) > 0 {
		return os.Rename(s.Path(), filepath.Join(s.dir, rest.String()))
	}
	err := os.Remove(s.Path())
	removeIfEmpty(s.dir)
	return err
}

// follow does something to the segment's file, which other destinations rename as they finish. It returns
// fs.ErrNotExist if the segment no longer waits for this one.
func (s *Segment) follow(do func() error) error {
	for {
		if err := do(); !absent(err) {
			return err
		}
		renamed, err := s.findRenamed()
		if err != nil {
			return err
		}
		s.name = renamed
	}
}

func (s *Segment) findRenamed() (sealedName, error) {
	if len(s.name.waiting) == 1 {
		return sealedName{}, fs.ErrNotExist
	}
	names, err := list(s.dir)
	for _, name := range names {
		sealed, ok := parseSealedName(name)
		if ok && sealed.stem == s.name.stem && len(sealed.waiting) < len(s.name.waiting) &&
			slices.Contains(sealed.waiting, s.destination) {
			return sealed, nil
		}
	}
	return sealedName{}, cmp.Or(err, fs.ErrNotExist)
}
