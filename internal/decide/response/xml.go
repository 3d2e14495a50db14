package response

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

// maxXMLDepth allows for each element becoming both an object and a list.
const maxXMLDepth = jq.MaxNesting / 2

func weighXML(body []byte) int64 {
	tags, attributes := bytes.Count(body, []byte("<"))-bytes.Count(body, []byte("</")), bytes.Count(body, []byte("="))
	return 4*int64(len(body)) + (objectWeight+valueWeight)*int64(tags) + valueWeight*int64(attributes)
}

// decodeXML returns an object whose one key is the name of the root element. The decoder expands no entity that a document declares.
func decodeXML(body []byte) (any, error) {
	body, err := legalXML(body)
	if err != nil {
		return nil, fmt.Errorf("the body is not XML: %w", err)
	}
	decoder := xml.NewDecoder(bytes.NewReader(body))
	open := []xmlNode{{}} // the first stands for the document
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) { // an end inside an element is a syntax error instead
			return open[0].document()
		} else if err != nil {
			return nil, fmt.Errorf("the body is not XML: %w", err)
		}
		last := len(open) - 1
		switch token := token.(type) {
		case xml.StartElement:
			if last == 0 && open[0].fields != nil {
				return nil, errors.New("the body is not XML: it has a second root element")
			}
			if last == maxXMLDepth {
				return nil, fmt.Errorf("XML nested more than %d deep is %w; ask the API for a flatter form, or use format: text", maxXMLDepth, jq.ErrLimit)
			}
			open = append(open, nodeOf(token))
		case xml.CharData:
			open[last].text = append(open[last].text, token...)
		case xml.EndElement:
			open[last-1].add(token.Name.Local, open[last].value())
			open = open[:last]
		}
	}
}

// xmlNode collects the attributes, children and text of an element.
type xmlNode struct {
	fields map[string]any
	text   []byte
}

func nodeOf(tag xml.StartElement) (node xmlNode) {
	for _, attr := range tag.Attr {
		if attr.Name.Space != "xmlns" && attr.Name.Local != "xmlns" {
			node.add("@"+attr.Name.Local, attr.Value)
		}
	}
	return node
}

// add makes a list of the values that share a name.
func (n *xmlNode) add(name string, value any) {
	if n.fields == nil {
		n.fields = map[string]any{}
	}
	earlier, repeated := n.fields[name]
	if list, isList := earlier.([]any); isList {
		value = append(list, value)
	} else if repeated {
		value = []any{earlier, value}
	}
	n.fields[name] = value
}

func (n *xmlNode) value() any {
	text := string(n.text)
	// Space around text on one line is kept, because it may be all that tells two keys apart. With a line break it is indentation.
	if trimmed := strings.TrimSpace(text); trimmed == "" || n.fields != nil || strings.Contains(text, "\n") {
		text = trimmed
	}
	switch {
	case n.fields == nil && text == "":
		return nil
	case n.fields == nil:
		return text
	case text != "":
		n.fields["#text"] = text
	}
	return n.fields
}

func (n *xmlNode) document() (any, error) {
	switch {
	case len(bytes.TrimSpace(n.text)) > 0:
		return nil, errors.New("the body is not XML: it has text outside any element")
	case n.fields == nil:
		return nil, errors.New("the body is empty")
	}
	return n.fields, nil
}
