package probe

import (
	"errors"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/spec"
)

// chooseFormat finds the format in which the body has a structure, or else text, and lists the fields that it then has.
func (s *suggester) chooseFormat() error {
	kind := s.raw.Headers["content-type"]
	formats := []spec.Format{spec.FormatJSON, spec.FormatNDJSON, spec.FormatXML}
	if strings.Contains(kind, "ndjson") || strings.Contains(kind, "jsonl") { // one line alone is JSON too
		formats[0], formats[1] = formats[1], formats[0]
	} else if len(s.raw.Body) == 0 {
		formats = nil
	}
	for _, format := range formats {
		body, err := s.parse(format, "")
		if errors.Is(err, jq.ErrLimit) && format == spec.FormatJSON {
			return err
		} else if err != nil {
			continue
		}
		if s.format, s.fields = format, fieldsOf(body); format != spec.FormatXML || s.enterRoot(body) {
			return nil
		}
	}
	s.format, s.fields = spec.FormatText, fieldsOf(nil)
	columns := 1 // any text is CSV of one column
	for separator := range strings.SplitSeq(response.Separators, "") {
		body, _ := s.parse(spec.FormatCSV, separator)
		if rows, _ := body.([]any); len(rows) > 0 {
			if first, _ := rows[0].(map[string]any); len(first) > columns {
				s.format, s.separator, s.fields, columns = spec.FormatCSV, separator, fieldsOf(body), len(first)
			}
		}
	}
	return nil
}

func (s *suggester) parse(format spec.Format, separator string) (any, error) {
	reader := response.NewReader(s.raw, format).WithSeparator(separator)
	defer reader.Close()
	return reader.Parsed()
}

// enterRoot lists the fields of an XML document's root element, which stands where a JSON body does. It is false for a web page.
func (s *suggester) enterRoot(body any) bool {
	document, _ := body.(map[string]any)
	for name, root := range document {
		s.fields = fieldsOf(root)
		for i := range s.fields {
			s.fields[i].root = []string{name}
		}
		return !among(name, "html")
	}
	return false
}

// findLoneElement finds a list that XML does not show as one, because it has one element for now.
func (s *suggester) findLoneElement() (field, bool) {
	lone, found := named(s.fields, "contents item row entry record", func(f field) bool {
		_, isObject := f.value.(map[string]any)
		return isObject && s.format == spec.FormatXML
	})
	lone.value = []any{lone.value}
	return lone, found
}

func (s *suggester) setFormat() {
	if s.format != "" && s.format != spec.FormatJSON {
		s.set("format", string(s.format))
	}
	if s.separator != "" && s.separator != "," {
		s.set("separator", s.separator)
	}
	if s.request.Compression != "" {
		s.set("compression", string(s.request.Compression))
	}
}
