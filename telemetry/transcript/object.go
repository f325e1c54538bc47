package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// object is the text of one JSON object, with its place in a file.
type object struct {
	file string
	line int
	text []byte
}

func (o object) lineAt(offset int) int { return o.line + bytes.Count(o.text[:offset], []byte("\n")) }

// errorAt places cause on the line of the first token at or after offset.
func (o object) errorAt(offset int, cause error) error {
	rest := bytes.TrimLeft(o.text[offset:], " \t\r\n,:")
	return fmt.Errorf("%s:%d: %w", o.file, o.lineAt(len(o.text)-len(rest)), cause)
}

// syntaxError says where and why the text is not JSON, and is nil if it is.
func (o object) syntaxError() error {
	syntax, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(o.text, &struct{}{}))
	if !broken {
		return nil
	}
	at := max(int(syntax.Offset)-1, 0)
	atNextLine := bytes.HasSuffix(o.text[:at+1], []byte("\n{"))
	if atNextLine || syntax.Error() == "unexpected end of JSON input" {
		return o.errorAt(0, errors.New("not valid JSON: the object that starts here is never closed; was it cut short?"))
	}
	return fmt.Errorf("%s:%d: not valid JSON: %w", o.file, o.lineAt(at), syntax)
}

// encodingError refuses what encoding/json would silently replace.
func (o object) encodingError() error {
	if utf8.Valid(o.text) {
		return nil
	}
	at := 0
	for {
		r, size := utf8.DecodeRune(o.text[at:])
		if r == utf8.RuneError && size == 1 {
			return o.errorAt(at, fmt.Errorf("the byte 0x%02X is not UTF-8; save the file as UTF-8", o.text[at]))
		}
		at += size
	}
}
