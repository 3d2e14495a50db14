package spec

import (
	"encoding/json"
	"errors"
	"strings"
)

// Args is the JSON text of a check's input, such as `{"stack": "web"}`. [ArgsOf] makes one from a Go value.
type Args string

// ArgsOf returns a value as JSON. If it has no JSON form, the spec's Validate says so.
func ArgsOf(value any) Args {
	encoded, err := json.Marshal(value)
	if err != nil {
		return Args("(" + err.Error() + ")")
	}
	return Args(encoded)
}

// Canonical returns the args with sorted keys and no spaces, so that those that mean the same are equal. It is "" for null.
// Text that is not JSON is returned as it is.
func (a Args) Canonical() Args {
	var value any
	decoder := json.NewDecoder(strings.NewReader(string(a)))
	if decoder.UseNumber(); !json.Valid([]byte(a)) || decoder.Decode(&value) != nil {
		return a
	}
	if value == nil {
		return ""
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return Args(strings.TrimSpace(out.String()))
}

// IsZero reports whether there are no args.
func (a Args) IsZero() bool { return a.Canonical() == "" }

// MarshalJSON returns the canonical text.
func (a Args) MarshalJSON() ([]byte, error) {
	if a.IsZero() {
		return []byte("null"), nil
	}
	if !json.Valid([]byte(a)) {
		return nil, errors.New("args is not JSON")
	}
	return []byte(a.Canonical()), nil
}

// UnmarshalJSON takes any JSON value.
func (a *Args) UnmarshalJSON(data []byte) error {
	*a = Args(data).Canonical()
	return nil
}
