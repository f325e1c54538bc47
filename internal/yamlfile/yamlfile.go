// Package yamlfile strictly reads the YAML and JSON files that users write. Every error names the file, the line
// and the cause, and no value is rounded or reinterpreted on the way.
package yamlfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/mcpcert/mcpcert/internal/textfile"
)

const (
	maxBytes = 32 << 20
	maxDepth = 200
)

// Read reads the file at path. A file with nothing in it is Null.
func Read(path string) (*Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Parse(file, path)
}

// Parse reads a file from r, and calls it name in errors.
func Parse(r io.Reader, name string) (*Node, error) {
	data, err := io.ReadAll(io.LimitReader(textfile.NewReader(r), maxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("%s: the file is larger than the limit of %d MB", name, maxBytes>>20)
	}
	src := source{name, unixLines(data)}
	if err := src.checkCharacters(); err != nil {
		return nil, err
	}
	if src.isJSON() {
		return parseJSON(src)
	}
	return parseYAML(src)
}

// source is a file's text, in UTF-8 with lines that end in \n.
type source struct {
	name string
	data []byte
}

func unixLines(data []byte) []byte {
	if !bytes.ContainsRune(data, '\r') {
		return data
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

// isJSON tells what must not go to the YAML parser, which refuses JSON's surrogate pairs and would take some slips
// in JSON, such as [1 2], for text.
func (s source) isJSON() bool {
	if !bytes.HasPrefix(bytes.TrimSpace(s.data), []byte("{")) {
		return false
	}
	return strings.EqualFold(filepath.Ext(s.name), ".json") || json.Valid(s.data)
}

func (s source) checkCharacters() error {
	for offset := 0; offset < len(s.data); {
		r, size := utf8.DecodeRune(s.data[offset:])
		switch {
		case r == 0 || r == utf8.RuneError && size == 1:
			return s.at(offset).Errorf("the byte 0x%02X is not UTF-8 text; save the file as UTF-8", s.data[offset])
		case r < ' ' && r != '\n' && r != '\t':
			return s.at(offset).Errorf("the control character %U is not allowed; remove it", r)
		}
		offset += size
	}
	return nil
}

func (s source) at(offset int) Position {
	return Position{s.name, 1 + bytes.Count(s.data[:min(offset, len(s.data))], []byte("\n"))}
}

func (s source) line(number int) string {
	for line := range bytes.Lines(s.data) {
		if number--; number == 0 {
			return string(line)
		}
	}
	return ""
}
