// Package clients puts the proxy into an MCP client's configuration file, and takes it out again. It splices the
// file's text and never encodes it anew. All that Unwrap needs is in the wrapped entry itself.
package clients

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcpcert/mcpcert/internal/textfile"
)

const (
	maxSize = 64 << 20
	// maxBrackets bounds the nesting, and with it the stack that the parsers need.
	maxBrackets = 500_000
)

// File is a client's configuration. Changes stay in memory until Save.
type File struct {
	path     string
	read     []byte
	encoding encoding.Encoding
	document
}

// Read reads the file at path.
func Read(path string) (*File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file; name a client's configuration, such as .mcp.json", path)
	case info.Size() > maxSize:
		return nil, fmt.Errorf("%s is over %d MB, too large for a client's configuration", path, maxSize>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseFile(path, data)
}

func parseFile(path string, data []byte) (*File, error) {
	f := &File{path: path, read: data, encoding: encodingOf(data)}
	text, err := io.ReadAll(textfile.NewReader(bytes.NewReader(data)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f.text = string(text)
	if again, err := f.bytes(); err != nil || !bytes.Equal(again, data) || strings.Contains(f.text, "\x00") {
		return nil, fmt.Errorf("%s is neither UTF-8 nor whole UTF-16 with a byte order mark; save it as UTF-8", path)
	}
	if strings.Count(f.text, "[")+strings.Count(f.text, "{") > maxBrackets {
		return nil, fmt.Errorf("%s has over %d brackets, too many for a client's configuration", path, maxBrackets)
	}
	if f.root, err = f.parse(f.text); err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return f, nil
}

func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}

// bytes returns the text in the encoding that the file came in.
func (f *File) bytes() ([]byte, error) {
	// x/text's own encoder for this mark would replace the bytes that are not UTF-8.
	if mark := "\ufeff"; bytes.HasPrefix(f.read, []byte(mark)) {
		return []byte(mark + f.text), nil
	}
	return f.encoding.NewEncoder().Bytes([]byte(f.text))
}

// parse goes by the file's extension, else by how its text starts. Its errors start with the line.
func (f *File) parse(text string) (*node, error) {
	extension, start := strings.ToLower(filepath.Ext(f.path)), strings.TrimSpace(text)
	looksLikeJSON := strings.HasPrefix(start, "{") || strings.HasPrefix(start, "/")
	if start == "" || extension == ".toml" || !looksLikeJSON && !strings.HasPrefix(extension, ".json") {
		return parseTOML(text)
	}
	return parseJSON(text)
}

// change makes the edits, unless the file would no longer be valid.
func (f *File) change(edits []edit) error {
	text := splice(f.text, edits)
	root, err := f.parse(text)
	if err != nil {
		return fmt.Errorf("%s is left as it is, since the change would break it at line %w", f.path, err)
	}
	f.document = document{text, root}
	return nil
}

// Save writes the changes, if there are any. A client reads all of the old file or all of the new.
func (f *File) Save() error {
	data, err := f.bytes()
	if err == nil && !bytes.Equal(data, f.read) {
		err = replace(f.path, f.read, data)
	}
	if err != nil {
		return fmt.Errorf("%s is left as it is: %w", f.path, err)
	}
	f.read = data
	return nil
}

// replace puts data in place of the file that path leads to, which must still hold old.
func replace(path string, old, data []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	next, err := os.CreateTemp(filepath.Dir(target), ".mcpcert-")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.Write(data)
	if err = errors.Join(err, keepOwner(next, info), next.Chmod(info.Mode()), next.Sync(), next.Close()); err != nil {
		return err
	}
	// Some clients keep their state in the same file, and write it as they run.
	if now, err := os.ReadFile(target); err != nil || !bytes.Equal(now, old) {
		return errors.New("another program has just changed it; close the client, and try again")
	}
	return os.Rename(next.Name(), target)
}
