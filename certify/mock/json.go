package mock

import (
	"bytes"
	"encoding/json"
	"slices"
)

// member is a key of a JSON object, with its value as it was written.
type member struct {
	key   string
	value json.RawMessage
}

type memberList []member

// members takes an object apart, in its order. Anything else has none.
func members(text json.RawMessage) (list memberList) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		token, _ := decoder.Token()
		key, isKey := token.(string)
		var value json.RawMessage
		if !isKey || decoder.Decode(&value) != nil {
			return nil
		}
		list = append(list, member{key, value})
	}
	return list
}

func (l memberList) get(key string) json.RawMessage {
	for _, m := range slices.Backward(l) {
		if m.key == key {
			return m.value
		}
	}
	return nil
}

// text returns a member that is a string, else "".
func (l memberList) text(key string) (text string) {
	_ = json.Unmarshal(l.get(key), &text)
	return text
}

// with sets a key, in its place if it has one.
func (l memberList) with(key string, value json.RawMessage) memberList {
	for i, m := range slices.Backward(l) {
		if m.key == key {
			l[i].value = value
			return l
		}
	}
	return append(l, member{key, value})
}

func object(list ...member) json.RawMessage {
	parts := make([][]byte, len(list))
	for i, m := range list {
		parts[i] = slices.Concat(quote(m.key), []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(parts, []byte(",")), []byte("}"))
}

func array(items []json.RawMessage) json.RawMessage {
	text := []byte("[")
	for i, item := range items {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, item...)
	}
	return append(text, ']')
}

func quote(text string) json.RawMessage { return encode(text) }

func encode(value any) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only text and numbers come here
	return bytes.TrimSpace(text.Bytes())
}
