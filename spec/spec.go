// Package spec holds what users write and what they get back: specs, receipts and statuses.
//
// A spec is a Go value, or one YAML or JSON document read by [Parse]. A field that is left at its zero
// value takes the default that its comment gives. Fields for which zero means something else are
// pointers: write new(0.0).
//
// Expressions are jq, with . the body, $status the HTTP status, $headers an object with lower-case
// names and $next the Link header's next URL.
package spec

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/pollkeeper/pollkeeper/internal/document"
)

// Kind says which workflow runs a spec.
type Kind string

// The kinds of spec.
const (
	KindWait  Kind = "wait"
	KindWatch Kind = "watch"
	KindGroup Kind = "group"
)

const maxSpecBytes = 256 << 10

// Spec is a [Wait], a [Watch] or a [Group].
type Spec interface {
	// Kind says which of them it is.
	Kind() Kind
	// Metadata returns the fields that every kind has.
	Metadata() Meta
	// Validate returns an error that names the first field at fault.
	Validate() error

	check() error
}

// Meta holds the fields that every kind of spec has.
type Meta struct {
	// ID is the workflow ID. Default: random for a wait or group, derived from the URL for a watch.
	ID string `json:"id,omitempty"`
	// Description is shown in lists, the Web UI and the receipt. Default: the URL without its query.
	Description string `json:"description,omitempty"`
	// Labels are names and values to select runs by.
	Labels map[string]string `json:"labels,omitempty"`
	// FailWorkflow makes an outcome other than satisfied fail the workflow, with the receipt as the error's details.
	FailWorkflow bool `json:"fail_workflow,omitempty"`
}

// Metadata gives these fields to code that holds a [Spec] of any kind.
func (m Meta) Metadata() Meta { return m }

type tag struct {
	Kind   Kind   `json:"kind,omitempty"`
	Schema string `json:"$schema,omitempty"` // editors look for it in JSON files
}

type taggedWait struct {
	tag
	Wait
}

// Parse reads and validates a spec of any kind. An error names the field, its line and the nearest valid name.
func Parse(data []byte) (Spec, error) { return ParseAs("", data) }

// ParseAs is [Parse] for a document that must be of one kind, and so need not state it.
func ParseAs(kind Kind, data []byte) (Spec, error) {
	if len(data) > document.MaxSpecFileBytes {
		return nil, tooLarge()
	}
	doc, err := document.Parse(data)
	if err != nil {
		return nil, err
	}
	if len(data)-len(doc.Text("checkpoint")) > maxSpecBytes {
		return nil, tooLarge()
	}
	if stated := Kind(doc.Text("kind")); kind == "" {
		kind = stated
	} else if stated != "" && stated != kind {
		return nil, doc.Locate(document.Errorf("kind", "is %q, but this must be a %s", stated, kind))
	}
	parsed, err := decode(kind, doc)
	if err == nil {
		err = parsed.Validate()
	}
	if err != nil {
		return nil, doc.Locate(err)
	}
	return parsed, nil
}

func decode(kind Kind, doc *document.Document) (Spec, error) {
	switch kind {
	case KindWait:
		var tagged taggedWait
		err := doc.Decode(&tagged)
		return tagged.Wait, err
	case KindWatch:
		var tagged struct {
			tag
			Watch
		}
		err := doc.Decode(&tagged)
		return tagged.Watch, err
	case KindGroup:
		return decodeGroup(doc)
	case "":
		return nil, document.Errorf("kind", "is required: wait, watch or group")
	}
	return nil, document.OneOf("kind", kind, KindWait, KindWatch, KindGroup)
}

// Encode returns a spec as the JSON that [Parse] and the workflows read, kind included.
func Encode(s Spec) (json.RawMessage, error) {
	fields, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	if fields = bytes.TrimPrefix(fields, []byte("{")); len(fields) > 1 {
		fields = append([]byte(","), fields...)
	}
	return fmt.Appendf(nil, `{"kind":%q%s`, s.Kind(), fields), nil
}

func checkSize(s Spec) error {
	encoded, err := Encode(s)
	if err == nil && len(encoded) > maxSpecBytes {
		return tooLarge()
	}
	return err
}

func tooLarge() error {
	return document.Errorf("", "the spec is over the limit of %d KiB; shorten it, or split it into several", maxSpecBytes>>10)
}
