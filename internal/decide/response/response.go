// Package response says what an HTTP response means under a spec's rules, as far as waits and watches agree.
package response

import (
	"errors"
	"regexp"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Reader evaluates expressions on one response. Close it afterwards.
type Reader struct {
	source.Response
	*jq.Scope
	Next string // the Link header's next URL, resolved

	format    spec.Format
	separator string
	decoded   bool
	value     any
	err       error
	feed      *Feed
}

// NewReader starts reading a response. The body is parsed on first use.
func NewReader(r source.Response, format spec.Format) *Reader {
	next := weburl.NextLink(r.Headers["link"])
	if resolved, err := weburl.Resolve(r.URL, next); next != "" && err == nil {
		next = resolved
	}
	return &Reader{Response: r, Scope: jq.NewScope(r.Status, r.Headers, next), Next: next, format: format}
}

// WithSeparator sets the character between the fields of CSV, and returns the reader. Empty means a comma.
func (r *Reader) WithSeparator(separator string) *Reader {
	r.separator = separator
	return r
}

// Format returns the format in which the body is read.
func (r *Reader) Format() spec.Format { return r.format }

// Parsed returns the body as expressions see it, or null and the reason.
func (r *Reader) Parsed() (any, error) {
	if !r.decoded {
		r.decoded = true
		r.value, r.err = r.decode()
	}
	return r.value, r.err
}

// Feed returns what else is known of a body that was parsed as a feed, or nil.
func (r *Reader) Feed() *Feed { return r.feed }

// Replace sets the parsed body to value, or records err as the reason that there is none. The response then has no next page.
func (r *Reader) Replace(value any, err error) {
	r.decoded, r.value, r.err, r.feed, r.Next = true, value, err, nil, ""
}

func (r *Reader) decode() (any, error) {
	if r.Unfinished {
		return nil, errors.New("the body did not end in time, or within 32 MiB")
	}
	if r.format == spec.FormatText {
		return string(r.Body), nil
	}
	if IsGzip(r.Body) {
		return nil, errors.New("the body is a gzip file; set compression: gzip")
	}
	weight, err := r.weigh()
	if err == nil {
		err = r.Reserve(weight)
	}
	if err != nil {
		return nil, err
	}
	switch r.format {
	case spec.FormatNDJSON:
		return decodeNDJSON(r.Body)
	case spec.FormatCSV:
		return decodeCSV(r.Body, r.separator)
	case spec.FormatXML:
		return decodeXML(r.Body)
	case spec.FormatFeed:
		if r.feed, err = decodeFeed(r.Body, r.URL); err != nil {
			return nil, err
		}
		return r.feed.document, nil
	}
	return r.Decode(r.Body)
}

// These are roughly the bytes that an object, and each value in an object or list, take in memory.
const objectWeight, valueWeight = 336, 48

// weigh estimates the memory that the parsed body will take. It is 0 for JSON, for which Decode reserves its own.
func (r *Reader) weigh() (int64, error) {
	switch r.format {
	case spec.FormatNDJSON:
		return weighNDJSON(r.Body)
	case spec.FormatCSV:
		return weighCSV(r.Body, r.separator), nil
	case spec.FormatXML:
		return weighXML(r.Body), nil
	case spec.FormatFeed:
		return weighFeed(r.Body)
	}
	return 0, nil
}

// gzipStart allows any character as the second, because a charset in Content-Type has that byte transcoded.
var gzipStart = regexp.MustCompile(`^\x1f.\x08`)

// IsGzip reports whether a body is a gzip file.
func IsGzip(body []byte) bool { return gzipStart.Match(body[:min(len(body), 8)]) }

// OverLimit returns the error of a body or expression that ran into a limit so far, if one did.
func (r *Reader) OverLimit() error {
	if errors.Is(r.err, jq.ErrLimit) {
		return r.err
	}
	return r.Exceeded()
}
