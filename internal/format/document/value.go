package document

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxValueDepth = 100

// rawJSON gives a field that takes any JSON value the one that a node stands for.
func (d *decoder) rawJSON(node *yaml.Node, target json.Unmarshaler, path string) error {
	value, err := d.anyValue(node, path, 0)
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(value) // anyValue gives only what JSON has
	return target.UnmarshalJSON(encoded)
}

func (d *decoder) anyValue(node *yaml.Node, path string, depth int) (any, error) {
	node, err := d.resolve(node, path)
	switch {
	case err != nil:
		return nil, err
	case depth > maxValueDepth:
		return nil, errorAt(node, path, "is nested over %d deep", maxValueDepth)
	case node.Kind == yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = d.anyValue(node.Content[i], path, depth+1)
		}
		return list, err
	case node.Kind == yaml.MappingNode:
		pairs, err := d.pairs(node, path, 0)
		object := map[string]any{}
		for i := 0; i < len(pairs) && err == nil; i++ {
			object[pairs[i].key.Value], err = d.anyValue(pairs[i].value, path, depth+1)
		}
		return object, err
	}
	switch node.ShortTag() {
	case "!!null":
		return nil, nil
	case "!!bool":
		return strings.EqualFold(node.Value, "true"), nil
	case "!!int", "!!float": // The digits are kept as they are, so that a long ID is not rounded.
		if !json.Valid([]byte(node.Value)) {
			return nil, errorAt(node, path, "%.40s is not a number as JSON writes one; quote it if it is text", node.Value)
		}
		return json.RawMessage(node.Value), nil
	}
	return node.Value, nil
}
