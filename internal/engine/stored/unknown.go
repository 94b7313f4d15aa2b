package stored

import (
	"encoding/json"
	"strings"
)

// Unknown holds the fields of a JSON value that a later release wrote, so that they outlast
// a write by this one. They are kept at any depth, for as long as what held them exists.
type Unknown struct {
	fields map[string]json.RawMessage
	within map[string]Unknown // by the name of a known field
	items  []Unknown          // of a known list
}

// Decode reads text into value, and gives what did not fit.
func Decode[T any](text string, value *T) (Unknown, error) {
	strict := json.NewDecoder(strings.NewReader(text))
	strict.DisallowUnknownFields()
	if strict.Decode(value) == nil {
		return Unknown{}, nil
	}
	if err := json.Unmarshal([]byte(text), value); err != nil {
		return Unknown{}, err
	}
	known, err := json.Marshal(value)
	return subtract([]byte(text), known), err
}

// Encode gives the text of a value that has only numbers and strings, with u's fields.
func Encode[T any](value *T, u Unknown) string {
	text, _ := json.Marshal(value)
	return string(u.addTo(text))
}

// as gives nil for JSON of another shape.
func as[T map[string]json.RawMessage | []json.RawMessage](text []byte) (parts T) {
	_ = json.Unmarshal(text, &parts)
	return parts
}

func subtract(all, known []byte) (u Unknown) {
	knownItems := as[[]json.RawMessage](known)
	if items := as[[]json.RawMessage](all); len(items) == len(knownItems) {
		for i := range items {
			u.items = append(u.items, subtract(items[i], knownItems[i]))
		}
	}
	knownFields := as[map[string]json.RawMessage](known)
	if knownFields == nil {
		return u
	}
	u.fields, u.within = as[map[string]json.RawMessage](all), map[string]Unknown{}
	for name, value := range knownFields {
		u.within[name] = subtract(u.fields[name], value)
		delete(u.fields, name)
	}
	return u
}

func (u Unknown) addTo(text []byte) []byte {
	switch {
	case u.items != nil:
		if items := as[[]json.RawMessage](text); len(items) == len(u.items) {
			for i := range items {
				items[i] = u.items[i].addTo(items[i])
			}
			text, _ = json.Marshal(items)
		}
	case u.within != nil:
		if fields := as[map[string]json.RawMessage](text); fields != nil {
			for name, value := range fields {
				fields[name] = u.within[name].addTo(value)
			}
			for name, value := range u.fields {
				if fields[name] == nil {
					fields[name] = value
				}
			}
			text, _ = json.Marshal(fields)
		}
	}
	return text
}
