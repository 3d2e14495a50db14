package probe

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// draft is a YAML mapping with comments. Every comment is a constant, so text from an API never ends up in one.
type draft struct {
	node    yaml.Node
	comment string // for the next field
}

// draftOf returns a draft with one field.
func draftOf(name, value string) *draft {
	return &draft{node: yaml.Node{Content: []*yaml.Node{textNode(name), textNode(value)}}}
}

// note puts a comment above the next field, or at the end if none follows.
func (d *draft) note(lines ...string) { d.comment += "# " + strings.Join(lines, "\n# ") + "\n" }

func (d *draft) set(name, value string) { d.add(name, textNode(value)) }

func (d *draft) setWords(name, words string) {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for word := range strings.FieldsSeq(words) {
		list.Content = append(list.Content, textNode(word))
	}
	d.add(name, list)
}

func (d *draft) setAll(name string, inner *draft) { d.add(name, inner.finished()) }

func (d *draft) add(name string, value *yaml.Node) {
	key := textNode(name)
	key.HeadComment = d.takeComment()
	d.node.Content = append(d.node.Content, key, value)
}

func (d *draft) takeComment() string {
	comment := strings.TrimSuffix(d.comment, "\n")
	d.comment = ""
	return comment
}

func (d *draft) finished() *yaml.Node {
	d.node.Kind = yaml.MappingNode
	return &d.node
}

func (d *draft) encode() (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(d.finished()); err != nil {
		return "", err
	}
	err := encoder.Close()
	if last := d.takeComment(); last != "" {
		out.WriteString(last + "\n")
	}
	return out.String(), err
}

func textNode(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

func (d *draft) setNumber(name, digits string) {
	d.add(name, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: digits})
}

// setJSON sets a field to a JSON value. The few that YAML cannot read, such as some escapes, are left to the user.
func (d *draft) setJSON(name, value string) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(value), &document) != nil {
		d.note("Add " + name + " here.")
		return
	}
	d.add(name, document.Content[0])
}

func (d *draft) setTrue(name string) {
	d.add(name, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: "true"})
}
