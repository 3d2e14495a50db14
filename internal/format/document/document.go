// Package document reads one YAML 1.2 or JSON document into a struct, strictly, and says where a mistake is.
package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSpecFileBytes is the most text that is read as a spec: 256 KiB of fields, and a checkpoint.
const MaxSpecFileBytes = 2 << 20

// Document is parsed text that is not yet decoded.
type Document struct {
	root  *yaml.Node
	lines map[string]int // Decode fills it with the line of each field, by path.
}

// Parse reads the text of a document whose top level is a mapping.
func Parse(data []byte) (*Document, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, &Error{Message: err.Error()}
	}
	for i, line := range bytes.Split(data, []byte("\n")) {
		if !utf8.Valid(line) {
			return nil, &Error{Line: i + 1, Message: "not valid UTF-8; save the file as UTF-8"}
		}
	}
	parse := parseYAML
	if json.Valid(data) { // YAML parsers refuse some of JSON's escapes.
		parse = parseJSON
	}
	root, err := parse(data)
	if err != nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode {
		return nil, &Error{Line: root.Line, Message: "expected fields, each written as name: value"}
	}
	return &Document{root: root, lines: map[string]int{}}, nil
}

func parseYAML(data []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var next yaml.Node
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, &Error{Message: "the document is empty"}
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, &Error{Message: explainYAML(err, data)}
		case isNull(next.Content[0]):
		case root != nil:
			return nil, &Error{Line: next.Line, Message: "a second document starts here; keep one in a file"}
		default:
			root = next.Content[0]
		}
	}
}

// slashComment matches // where it starts a comment, as people write one in JSON, and not where it is jq's operator.
var slashComment = regexp.MustCompile(`(?m)(^|[,{\[])[ \t]*//`)

func explainYAML(err error, data []byte) string {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case bytes.Contains(data, []byte("```")):
		return message + " (remove the Markdown fence)"
	case slashComment.Match(data):
		return message + " (a comment starts with #, not //)"
	case bytes.Contains(data, []byte("\n\t")):
		return message + " (YAML is indented with spaces, not tabs)"
	case bytes.Contains(data, []byte("\u00a0")):
		return message + " (the file has no-break spaces; replace them with plain ones)"
	}
	return message
}

// Text returns the scalar value of a top-level field, or "".
func (d *Document) Text(name string) string {
	for i := 0; i < len(d.root.Content); i += 2 {
		if value := d.root.Content[i+1]; d.root.Content[i].Value == name && !isNull(value) {
			d.lines[name] = value.Line
			return value.Value
		}
	}
	return ""
}

// Locate adds to an *Error the line of its field, or of the nearest parent that the document has.
func (d *Document) Locate(err error) error {
	fault, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	for path := fault.Path; fault.Line == 0 && path != ""; path = path[:max(strings.LastIndex(path, "."), 0)] {
		fault.Line = d.lines[path]
	}
	return err
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}
