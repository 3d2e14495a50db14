// Package spec holds what users write and what they get back: specs, receipts and statuses.
//
// A spec is a Go value, or one YAML or JSON document read by [Parse]. A field that is left at its zero
// value takes the default that its comment gives. Fields for which zero means something else are
// pointers: write new(0.0).
//
// Expressions are jq, with . the body, $status the HTTP status, $headers an object with lower-case
// names and $next the Link header's next URL.
package spec

// Kind says which workflow runs a spec.
type Kind string

// The kinds of spec.
const (
	KindWait  Kind = "wait"
	KindWatch Kind = "watch"
	KindGroup Kind = "group"
)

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

// Metadata returns m, so that these fields can be read from a [Spec] of any kind.
func (m Meta) Metadata() Meta { return m }
