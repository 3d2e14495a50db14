package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

// IDOf returns the workflow ID that a spec gives, or that a watch takes from its address, body and args. Otherwise it is "".
func IDOf(s spec.Spec) string {
	if watch, ok := s.(spec.Watch); ok && watch.ID == "" {
		polled := watch.URL + watch.Body
		if watch.Check != "" {
			polled = watch.Address() + " " + string(watch.Args.Canonical())
		}
		return "watch-" + Hash(polled)[:12]
	}
	return s.Metadata().ID
}

// Fingerprint tells specs apart as they were written, so that a later default or preset changes nothing.
func Fingerprint(s spec.Spec) string {
	switch typed := s.(type) {
	case spec.Wait:
		typed.ID = ""
		s = typed
	case spec.Watch:
		typed.ID, typed.Checkpoint = "", ""
		s = typed
	case spec.Group:
		typed.ID = ""
		s = typed
	}
	encoded, _ := json.Marshal(s) // a valid spec always encodes
	return Hash(string(s.Kind()) + string(encoded))
}

// Hash returns 16 hexadecimal digits that stand for s.
func Hash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:8])
}

// Describe returns a spec's description, or its default.
func Describe(s spec.Spec) string {
	switch typed := s.(type) {
	case spec.Wait:
		return typed.WithDefaults().Description
	case spec.Watch:
		return typed.WithDefaults().Description
	case spec.Group:
		return typed.WithDefaults().Description
	}
	return s.Metadata().Description
}

// onlyURL matches a description that is nothing but a URL, as the default one is.
var onlyURL = regexp.MustCompile(`^https?://(\S+)$`)

// StaticSummary returns a workflow's line in the Web UI.
func StaticSummary(s spec.Spec) string {
	return string(s.Kind()) + " " + text.Summary(onlyURL.ReplaceAllString(Describe(s), "$1"))
}

// ReplacesSpec reports whether a run takes an update with these fields for a whole spec, and not for a patch.
// It does if they say what to poll, as every whole spec does.
func ReplacesSpec(fields map[string]json.RawMessage) bool {
	var submit struct{ URL string }
	_ = json.Unmarshal(fields["submit"], &submit) // parsing the spec reports one that is not valid
	return fields["url"] != nil || fields["check"] != nil || submit.URL != ""
}
