// Package jsonfile streams the objects of a JSON file, each with its line.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"unicode/utf8"
)

// Object is the text of one JSON object, with its place in a file.
type Object struct {
	File string
	Line int
	Text []byte
	// List is the key of the long list that the object is an item of, or that comes before or after it.
	List string
	Part Part
}

// Part says how much of a top-level object an Object is.
type Part int

// An object with a long list comes as its Head, each Item, and its Tail.
const (
	Whole Part = iota
	Head       // the keys before the list, and the list as if it were empty
	Item
	Tail // the keys after the list
)

func (o Object) lineAt(offset int) int { return o.Line + bytes.Count(o.Text[:offset], []byte("\n")) }

// ErrorAt places cause on the line of the first token at or after offset.
func (o Object) ErrorAt(offset int, cause error) error {
	rest := bytes.TrimLeft(o.Text[offset:], " \t\r\n,:")
	return fmt.Errorf("%s:%d: %w", o.File, o.lineAt(len(o.Text)-len(rest)), cause)
}

// Inner returns a value that was decoded from o as it was written, with its own line.
func (o Object) Inner(text []byte) Object {
	return Object{File: o.File, Line: o.lineAt(max(bytes.Index(o.Text, text), 0)), Text: text}
}

// Decode is json.Unmarshal with errors that name the line.
func (o Object) Decode(into any) error {
	err := json.Unmarshal(o.Text, into)
	if err == nil {
		return nil
	}
	if syntax := o.SyntaxError(); syntax != nil {
		return syntax
	}
	offset := 0
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = min(max(int(mismatch.Offset)-1, 0), len(o.Text))
	}
	return o.ErrorAt(offset, InPlainWords(err))
}

// SyntaxError says where and why the text is not JSON, and is nil if it is.
func (o Object) SyntaxError() error {
	syntax, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(o.Text, &struct{}{}))
	if !broken {
		return nil
	}
	at := max(int(syntax.Offset)-1, 0)
	atNextLine := bytes.HasSuffix(o.Text[:at+1], []byte("\n{"))
	if atNextLine || syntax.Error() == "unexpected end of JSON input" {
		return o.ErrorAt(0, errors.New("not valid JSON: the object that starts here is never closed; was it cut short?"))
	}
	return fmt.Errorf("%s:%d: not valid JSON: %w", o.File, o.lineAt(at), syntax)
}

// encodingError refuses what encoding/json would silently replace.
func (o Object) encodingError() error {
	if utf8.Valid(o.Text) {
		return nil
	}
	at := 0
	for {
		r, size := utf8.DecodeRune(o.Text[at:])
		if r == utf8.RuneError && size == 1 {
			return o.ErrorAt(at, fmt.Errorf("the byte 0x%02X is not UTF-8; save the file as UTF-8", o.Text[at]))
		}
		at += size
	}
}

// InPlainWords rids a decoding error of Go's type names.
func InPlainWords(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	wanted := "an object"
	switch mismatch.Type.Kind() {
	case reflect.String:
		wanted = "a string"
	case reflect.Slice:
		wanted = "a list"
	case reflect.Bool:
		wanted = "true or false"
	case reflect.Float64:
		wanted = "a number"
	case reflect.Int, reflect.Int64:
		wanted = "a whole number"
	}
	if mismatch.Field == "" {
		return fmt.Errorf("must be %s, not a JSON %s", wanted, mismatch.Value)
	}
	return fmt.Errorf("%q must be %s, not a JSON %s", mismatch.Field, wanted, mismatch.Value)
}
