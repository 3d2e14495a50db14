package document

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// jsonReader turns JSON into the tree that YAML gives, lines included.
type jsonReader struct {
	*json.Decoder
	data    []byte
	counted int64
	line    int
}

func parseJSON(data []byte) (*yaml.Node, error) {
	reader := jsonReader{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	reader.UseNumber()
	return reader.node()
}

func (r *jsonReader) node() (*yaml.Node, error) {
	token, err := r.Token()
	if err != nil {
		return nil, &Error{Line: r.line, Message: err.Error()}
	}
	r.line += bytes.Count(r.data[r.counted:r.InputOffset()], []byte("\n"))
	r.counted = r.InputOffset()

	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Line: r.line}
	switch token {
	case nil:
		node.Tag = "!!null"
		return node, nil
	case json.Delim('{'):
		node.Kind = yaml.MappingNode
	case json.Delim('['):
		node.Kind = yaml.SequenceNode
	default:
		switch node.Value = fmt.Sprint(token); token.(type) {
		case bool:
			node.Tag = "!!bool"
		case json.Number:
			node.Tag = "!!float"
		}
		return node, nil
	}
	for r.More() {
		child, err := r.node()
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = r.Token()
	return node, err
}
