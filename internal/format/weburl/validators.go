package weburl

import (
	"crypto/sha256"
	"encoding/hex"
	"unicode/utf8"
)

const maxValidatorBytes = 1 << 10

// Validators make a later request for the same URL conditional.
type Validators struct {
	// URL is a short hash of the final URL that gave them, without its credential.
	URL          string `json:"url,omitempty"`
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"last_modified,omitempty"`
}

// NewValidators binds a response's validators to its URL. One that is over
// 1 KiB, or would not survive JSON byte for byte, is dropped.
func NewValidators(rawURL, etag, lastModified string) Validators {
	v := Validators{ETag: storable(etag), LastModified: storable(lastModified)}
	if !v.IsZero() {
		v.URL = shortHash(rawURL)
	}
	return v
}

// IsZero reports whether there is nothing to send.
func (v Validators) IsZero() bool { return v.ETag == "" && v.LastModified == "" }

// AppliesTo reports whether there are validators and rawURL gave them.
func (v Validators) AppliesTo(rawURL string) bool {
	return !v.IsZero() && v.URL == shortHash(rawURL)
}

func storable(validator string) string {
	if len(validator) > maxValidatorBytes || !utf8.ValidString(validator) {
		return ""
	}
	return validator
}

func shortHash(rawURL string) string {
	sum := sha256.Sum256([]byte(rawURL))
	return hex.EncodeToString(sum[:8])
}
