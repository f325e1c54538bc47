package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
)

type jsonParser struct {
	source
	decoder *json.Decoder
	offset  int // the end of the last token
	line    int // the line of that offset
}

func parseJSON(src source) (*Node, error) {
	// The token reader's errors have no reliable offset, so the syntax is checked first.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(src.data, new(json.RawMessage))); ok {
		return nil, src.jsonError(syntax)
	}
	p := jsonParser{source: src, decoder: json.NewDecoder(bytes.NewReader(src.data)), line: 1}
	p.decoder.UseNumber()
	return p.value("", 0)
}

func (s source) jsonError(syntax *json.SyntaxError) error {
	offset := max(int(syntax.Offset)-1, 0)
	before, at := bytes.TrimRight(s.data[:offset], " \t\n"), s.at(offset)
	if bytes.HasSuffix(before, []byte(",")) && (s.data[offset] == '}' || s.data[offset] == ']') {
		return s.at(len(before)).Errorf("not valid JSON: remove the comma after the last item")
	}
	if slip := strayText(s.line(at.Line)); slip != "" {
		return at.Errorf("%s", slip)
	}
	return at.Errorf("not valid JSON: %w", syntax)
}

func (p *jsonParser) next() (json.Token, Position, error) {
	token, err := p.decoder.Token()
	end := int(p.decoder.InputOffset())
	p.line += bytes.Count(p.data[p.offset:end], []byte("\n"))
	p.offset = end
	at := Position{p.name, p.line}
	if err != nil {
		return nil, at, at.Errorf("not valid JSON: %w", err)
	}
	return token, at, nil
}

func (p *jsonParser) value(key string, depth int) (*Node, error) {
	token, at, err := p.next()
	if err != nil {
		return nil, err
	}
	if depth > maxDepth {
		return nil, tooDeep(at)
	}
	n := &Node{Position: at, Key: key}
	switch token := token.(type) {
	case nil:
		n.Text = "null"
	case bool:
		n.Kind, n.Text = Bool, strconv.FormatBool(token)
	case json.Number:
		n.Kind, n.Text = Number, string(token)
	case string:
		n.Kind, n.Text = Text, token
	case json.Delim:
		if token == '[' {
			return n, p.items(n, depth+1)
		}
		return n, p.entries(n, depth+1)
	}
	return n, nil
}

func (p *jsonParser) items(list *Node, depth int) error {
	list.Kind = List
	for p.decoder.More() {
		item, err := p.value(list.Key, depth)
		if err != nil {
			return err
		}
		list.Items = append(list.Items, item)
	}
	_, _, err := p.next()
	return err
}

func (p *jsonParser) entries(object *Node, depth int) error {
	object.Kind = Map
	seen := keySet{}
	for p.decoder.More() {
		token, at, err := p.next()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		if err := seen.add(key, at); err != nil {
			return err
		}
		value, err := p.value(key, depth)
		if err != nil {
			return err
		}
		object.Entries = append(object.Entries, Entry{at, key, value})
	}
	_, _, err := p.next()
	return err
}
