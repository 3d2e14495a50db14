package document

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Aliases can make a small file expand without end; these bound the expansion.
const (
	maxValues = 200_000
	maxBytes  = 8 << 20
	maxMerges = 16
)

// Decode fills the struct that target points to, by its json tags. Null leaves a field unset, and any
// scalar reads as text where text is wanted. An explicit 0 is refused where it would mean "unset",
// which is in every number that is not a pointer or tagged zero:"ok".
func (d *Document) Decode(target any) error {
	decoder := decoder{lines: d.lines}
	return decoder.value(d.root, reflect.ValueOf(target).Elem(), "")
}

type decoder struct {
	lines         map[string]int
	values, bytes int
}

func errorAt(node *yaml.Node, path, format string, args ...any) error {
	return &Error{Path: path, Line: node.Line, Message: fmt.Sprintf(format, args...)}
}

// resolve follows an alias and counts the node towards the limits on expansion.
func (d *decoder) resolve(node *yaml.Node, path string) (*yaml.Node, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	d.values++
	d.bytes += len(node.Value)
	if d.values > maxValues || d.bytes > maxBytes {
		return nil, errorAt(node, path, "the document expands past %d values or %d MiB; use fewer aliases", maxValues, maxBytes>>20)
	}
	return node, nil
}

func (d *decoder) value(node *yaml.Node, target reflect.Value, path string) error {
	node, err := d.resolve(node, path)
	if err != nil || isNull(node) {
		return err
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	if raw, ok := target.Addr().Interface().(json.Unmarshaler); ok && target.Kind() == reflect.String {
		return d.rawJSON(node, raw, path)
	}
	switch target.Kind() {
	case reflect.Struct:
		return d.fields(node, target, path)
	case reflect.Map:
		return d.entries(node, target, path)
	case reflect.Slice:
		return d.list(node, target, path)
	}
	if node.Kind != yaml.ScalarNode {
		return errorAt(node, path, "expected a single value; quote text that starts with [ or {, or holds a colon")
	}
	if err := setScalar(target, node.Value); err != nil {
		return errorAt(node, path, "%v", err)
	}
	return nil
}

func setScalar(target reflect.Value, text string) error {
	if custom, ok := target.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return custom.UnmarshalText([]byte(text))
	}
	number, err := strconv.ParseFloat(text, 64)
	isNumber := err == nil && math.Abs(number) < 1<<53
	switch kind := target.Kind(); {
	case kind == reflect.String:
		target.SetString(text)
	case kind == reflect.Bool && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")):
		target.SetBool(strings.EqualFold(text, "true"))
	case kind == reflect.Bool:
		return fmt.Errorf("%q is not true or false", text)
	case target.CanFloat() && isNumber:
		target.SetFloat(number)
	case target.CanFloat():
		return fmt.Errorf("%q is not a number such as 0.25", text)
	case isNumber && number == math.Trunc(number):
		target.SetInt(int64(number))
	default:
		return fmt.Errorf("%q is not a whole number such as 200", text)
	}
	return nil
}

func (d *decoder) list(node *yaml.Node, target reflect.Value, path string) error {
	if node.Kind != yaml.SequenceNode {
		return errorAt(node, path, "expected a list, such as [%s]", strings.Join(strings.Fields(strings.ReplaceAll(node.Value, ",", " ")), ", "))
	}
	target.Set(reflect.MakeSlice(target.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		if isNull(item) {
			return errorAt(item, path, "entry %d is null; remove it, or quote it if it is text", i+1)
		}
		if err := d.value(item, target.Index(i), path); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) entries(node *yaml.Node, target reflect.Value, path string) error {
	pairs, err := d.pairs(node, path, 0)
	if err != nil {
		return err
	}
	target.Set(reflect.MakeMap(target.Type()))
	for _, pair := range pairs {
		key, element := reflect.New(target.Type().Key()).Elem(), reflect.New(target.Type().Elem()).Elem()
		if err := setScalar(key, pair.key.Value); err != nil {
			return errorAt(pair.key, path, "%v", err)
		}
		if err := d.value(pair.value, element, Join(path, pair.key.Value)); err != nil {
			return err
		}
		target.SetMapIndex(key, element)
	}
	return nil
}

func (d *decoder) fields(node *yaml.Node, target reflect.Value, path string) error {
	pairs, err := d.pairs(node, path, 0)
	if err != nil {
		return err
	}
	known := fieldsOf(target.Type())
	for _, pair := range pairs {
		at := Join(path, pair.key.Value)
		i := slices.IndexFunc(known, func(f field) bool { return f.name == pair.key.Value })
		if i < 0 {
			return errorAt(pair.key, at, "unknown field%s", suggest(pair.key.Value, known))
		}
		value := target.FieldByIndex(known[i].Index)
		if err := d.value(pair.value, value, at); err != nil {
			return err
		}
		if (value.CanInt() || value.CanFloat()) && value.IsZero() && !isNull(pair.value) && known[i].Tag.Get("zero") != "ok" {
			return errorAt(pair.key, at, "must be above 0; leave it out for the default")
		}
	}
	return nil
}
