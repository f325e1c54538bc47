package yamlfile

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Decoder is a type that reads itself. It is not called for a key that was left blank or set to null. An error
// that has no position gets the node's.
type Decoder interface {
	DecodeYAML(n *Node) error
}

// Decode fills what into points to: a Decoder, a struct, a map with string keys, a slice, a pointer, a string (any
// scalar, as it was written), a bool, an integer, a float, a time.Duration or a regexp.Regexp.
//
// A struct's keys are its fields' `yaml` tags, else their `json` tags; an embedded struct with no tag adds its own.
// Any other key is an error, unless it starts with "x-", which is a place for anchors. A key that is absent, blank
// or null leaves its field as it was.
func (n *Node) Decode(into any) error { return n.decode(reflect.ValueOf(into).Elem()) }

func (n *Node) decode(v reflect.Value) error {
	if n.Kind == Null {
		return nil
	}
	switch into := v.Addr().Interface().(type) {
	case Decoder:
		return n.locate(into.DecodeYAML(n))
	case *time.Duration:
		return n.decodeDuration(into)
	case *regexp.Regexp:
		return n.decodeRegexp(into)
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return n.decode(v.Elem())
	case reflect.Struct:
		return n.decodeStruct(v)
	case reflect.Map:
		return n.decodeMap(v)
	case reflect.Slice:
		return n.decodeSlice(v)
	}
	return n.decodeScalar(v)
}

func (n *Node) locate(err error) error {
	if _, located := errors.AsType[*positionError](err); located || err == nil {
		return err
	}
	return n.Errorf("%.60q: %w", n.Key, err)
}

func (n *Node) decodeStruct(v reflect.Value) error {
	fields := fieldsOf(v.Type())
	if n.Kind != Map {
		return n.MustBe("a map (its keys are " + strings.Join(fields.keys, ", ") + ")")
	}
	if fields.position != nil {
		v.FieldByIndex(fields.position).Set(reflect.ValueOf(n.Position))
	}
	for _, entry := range n.Entries {
		if i := slices.Index(fields.keys, entry.Key); i >= 0 {
			if err := entry.Value.decode(v.FieldByIndex(fields.indexes[i])); err != nil {
				return err
			}
		} else if !strings.HasPrefix(entry.Key, "x-") {
			return entry.Unknown(fields.keys)
		}
	}
	return nil
}

type structFields struct {
	keys     []string
	indexes  [][]int
	position []int
}

var knownStructs sync.Map // of reflect.Type to *structFields

func fieldsOf(t reflect.Type) *structFields {
	if known, ok := knownStructs.Load(t); ok {
		return known.(*structFields)
	}
	fields := &structFields{}
	for _, field := range reflect.VisibleFields(t) {
		tag, ok := field.Tag.Lookup("yaml")
		if !ok {
			tag = field.Tag.Get("json")
		}
		switch key, _, _ := strings.Cut(tag, ","); {
		case !field.IsExported():
		case field.Type == reflect.TypeFor[Position]():
			fields.position = field.Index
		case key != "" && key != "-":
			fields.keys, fields.indexes = append(fields.keys, key), append(fields.indexes, field.Index)
		}
	}
	knownStructs.Store(t, fields)
	return fields
}

func (n *Node) decodeMap(v reflect.Value) error {
	if n.Kind != Map {
		return n.MustBe("a map, such as {name: value}")
	}
	if v.IsNil() {
		v.Set(reflect.MakeMapWithSize(v.Type(), len(n.Entries)))
	}
	for _, entry := range n.Entries {
		value := reflect.New(v.Type().Elem()).Elem()
		if err := entry.Value.decode(value); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(entry.Key).Convert(v.Type().Key()), value)
	}
	return nil
}

func (n *Node) decodeSlice(v reflect.Value) error {
	if n.Kind != List {
		return n.MustBe(`a list (in [ ], or with "- " before each item)`)
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Items), len(n.Items)))
	for i, item := range n.Items {
		if item.Kind == Null {
			return item.Errorf("an item of %.60q is empty; put text that starts with # or reads null in quotes", n.Key)
		}
		if err := item.decode(v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// OneOrMore is a list whose brackets may be left out when it has one item.
type OneOrMore[T any] []T

// DecodeYAML implements Decoder.
func (l *OneOrMore[T]) DecodeYAML(n *Node) error {
	if n.Kind != List {
		n = &Node{Position: n.Position, Kind: List, Key: n.Key, Items: []*Node{n}}
	}
	return n.Decode((*[]T)(l))
}

func (n *Node) decodeScalar(v reflect.Value) error {
	text := strings.TrimSpace(n.Text)
	switch {
	case v.Kind() == reflect.String:
		if !n.IsScalar() {
			return n.MustBe("text")
		}
		v.SetString(n.Text)
	case v.Kind() == reflect.Bool:
		word := slices.Index([]string{"true", "yes", "on", "false", "no", "off"}, strings.ToLower(text))
		if word < 0 {
			return n.MustBe("true or false")
		}
		v.SetBool(word < 3)
	case v.CanInt():
		whole, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, v.Type().Bits())
		if err != nil {
			return n.MustBe("a whole number")
		}
		v.SetInt(whole)
	case v.CanFloat():
		number, err := strconv.ParseFloat(text, v.Type().Bits())
		if err != nil || !decimal().MatchString(text) {
			return n.MustBe("a number")
		}
		v.SetFloat(number)
	default:
		panic(fmt.Sprintf("yamlfile: cannot decode into %s", v.Type()))
	}
	return nil
}

func (n *Node) decodeDuration(into *time.Duration) error {
	duration, err := time.ParseDuration(strings.Join(strings.Fields(n.Text), ""))
	if err != nil || duration < 0 {
		return n.MustBe("a time with its unit, such as 500ms, 1.5s or 2m")
	}
	*into = duration
	return nil
}

func (n *Node) decodeRegexp(into *regexp.Regexp) error {
	if !n.IsScalar() {
		return n.MustBe("a regular expression in quotes")
	}
	if err := into.UnmarshalText([]byte(n.Text)); err != nil {
		return n.Errorf("%.60q is not a regular expression in RE2 syntax: %s", n.Key,
			strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return nil
}
