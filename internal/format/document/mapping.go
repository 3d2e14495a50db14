package document

import (
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

type pair struct{ key, value *yaml.Node }

// pairs lists a mapping's entries, with those that it merges in through "<<".
func (d *decoder) pairs(node *yaml.Node, path string, depth int) ([]pair, error) {
	node, err := d.resolve(node, path)
	if err != nil {
		return nil, err
	}
	if node.Kind != yaml.MappingNode {
		return nil, errorAt(node, path, "expected fields, each written as name: value")
	}
	if depth > maxMerges {
		return nil, errorAt(node, path, "merges are nested over %d deep", maxMerges)
	}
	var pairs []pair
	var merged []*yaml.Node
	seen := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		key, err := d.resolve(node.Content[i], path)
		if err != nil {
			return nil, err
		}
		switch value := node.Content[i+1]; {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case key.Kind != yaml.ScalarNode:
			return nil, errorAt(key, path, "a name must be plain text; quote a value that starts with {")
		case seen[key.Value] > 0:
			return nil, errorAt(key, Join(path, key.Value), "already set on line %d", seen[key.Value])
		default:
			seen[key.Value] = key.Line
			pairs = append(pairs, pair{key, value})
		}
	}
	for _, source := range merged {
		inherited, err := d.pairs(source, path, depth+1)
		if err != nil {
			return nil, err
		}
		for _, entry := range inherited {
			if seen[entry.key.Value] == 0 {
				seen[entry.key.Value] = entry.key.Line
				pairs = append(pairs, entry)
			}
		}
	}
	for _, entry := range pairs { // This comes last, so that a field that overrides a merged one keeps its line.
		d.lines[Join(path, entry.key.Value)] = entry.key.Line
	}
	return pairs, nil
}

type field struct {
	reflect.StructField
	name string
}

func fieldsOf(structType reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(structType) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields = append(fields, field{f, name})
		}
	}
	return fields
}

// suggest returns the end of a message, which names a field that is close, or the place of a nested one that was written a level too high.
func suggest(name string, known []field) string {
	var names []string
	for _, outer := range known {
		names = append(names, outer.name)
		if outer.Type.Kind() != reflect.Struct {
			continue
		}
		for _, inner := range fieldsOf(outer.Type) {
			if name == inner.name || name == Join(outer.name, inner.name) {
				return fmt.Sprintf("; did you mean %q, indented under %q?", inner.name, outer.name)
			}
		}
	}
	return DidYouMean(name, names)
}
