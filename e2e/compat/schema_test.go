package compat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/cli"
)

// limit marks a fact that refuses documents. Every other fact admits some.
const limit = " limit "

func printedSchema(t *testing.T, name string) []byte {
	t.Helper()
	var printed bytes.Buffer
	require.Zero(t, cli.Run(t.Context(), []string{"schema", name}, cli.Program{Stdout: &printed, Stderr: t.Output()}))
	return printed.Bytes()
}

func schemaFacts(t *testing.T, name string, schema []byte) []string {
	t.Helper()
	var root any
	require.NoError(t, json.Unmarshal(schema, &root))
	return nodeFacts(name, root)
}

// nodeFacts lists "PATH TYPE" for each value that a schema admits, and then its values and limits.
// A keyword that is not known here counts as a limit.
func nodeFacts(path string, schema any) (facts []string) {
	node, isObject := schema.(map[string]any)
	if !isObject && schema == false {
		return nil
	}
	subject := path + " any"
	if name, ok := node["type"].(string); ok {
		subject = path + " " + name
	}
	if choices := requiredChoices(node); choices != nil {
		facts = append(facts, subject+limit+"required "+strings.Join(choices, "|"))
		delete(node, "anyOf")
	}
	if node["oneOf"] == nil && node["anyOf"] == nil {
		facts = append(facts, subject)
	}
	for keyword, value := range node {
		switch keyword {
		case "$schema", "type", "title", "description", "examples", "deprecated":
		case "oneOf", "anyOf":
			for _, branch := range value.([]any) {
				branchPath := path
				if title, ok := branch.(map[string]any)["title"].(string); ok {
					branchPath += "(" + title + ")"
				}
				facts = append(facts, nodeFacts(branchPath, branch)...)
			}
		case "properties", "patternProperties":
			for name, property := range value.(map[string]any) {
				facts = append(facts, nodeFacts(path+"."+name, property)...)
			}
		case "additionalProperties":
			if value == false {
				facts = append(facts, subject+limit+"closed")
			}
			facts = append(facts, nodeFacts(path+".*", value)...)
		case "items":
			facts = append(facts, nodeFacts(path+"[]", value)...)
		case "enum":
			facts = append(facts, subject+limit+"enum")
			for _, member := range value.([]any) {
				facts = append(facts, fmt.Sprint(subject, " = ", member))
			}
		case "required":
			for _, name := range value.([]any) {
				facts = append(facts, fmt.Sprint(subject, limit, "required ", name))
			}
		default:
			facts = append(facts, fmt.Sprint(subject, limit, keyword, " ", value))
		}
	}
	return facts
}

// requiredChoices returns the properties of an anyOf that only requires one of them, or else nil.
func requiredChoices(node map[string]any) (names []string) {
	branches, _ := node["anyOf"].([]any)
	for _, branch := range branches {
		keywords := branch.(map[string]any)
		required, _ := keywords["required"].([]any)
		if len(keywords) != 1 || len(required) != 1 {
			return nil
		}
		names = append(names, required[0].(string))
	}
	return names
}

// narrowed lists what a schema no longer admits, and the new limits on what the release had.
func narrowed(saved, today []string) []string {
	gone := slices.DeleteFunc(without(saved, today), func(fact string) bool { return strings.Contains(fact, limit) })
	added := slices.DeleteFunc(without(today, saved), func(fact string) bool {
		subject, _, isLimit := strings.Cut(fact, limit)
		return !isLimit || !slices.Contains(saved, subject) || slices.ContainsFunc(saved, func(old string) bool { return loosens(old, fact) })
	})
	return append(label("lost: ", gone), label("new: ", added)...)
}

// loosens says whether a fact is an old maximum raised, an old minimum lowered, or an old requirement with more choices.
func loosens(old, fact string) bool {
	rule := fact[:strings.LastIndex(fact, " ")+1]
	if choices, same := strings.CutPrefix(old, rule); same && strings.HasSuffix(rule, limit+"required ") {
		return len(without(strings.Split(choices, "|"), strings.Split(strings.TrimPrefix(fact, rule), "|"))) == 0
	}
	before, errBefore := strconv.ParseFloat(strings.TrimPrefix(old, rule), 64)
	after, errAfter := strconv.ParseFloat(strings.TrimPrefix(fact, rule), 64)
	return errBefore == nil && errAfter == nil &&
		(strings.Contains(rule, limit+"max") && after > before || strings.Contains(rule, limit+"min") && after < before)
}

func TestWhichChangesToASchemaAreBreaks(t *testing.T) {
	const release = `{"oneOf": [{"title": "wait", "type": "object", "required": ["url"], "properties": {
		"url": {"type": "string"},
		"on": {"type": "array", "items": {"type": "string", "enum": ["new", "updated"]}},
		"vars": {"type": "object", "maxProperties": 200, "additionalProperties": {"anyOf": [{"type": "boolean"}, {"type": "number"}]}}
	}}]}`
	const url = `"url": {"type": "string"}`
	saved := schemaFacts(t, "s", []byte(release))
	for name, test := range map[string]struct{ old, new, breaks string }{
		"a new property":           {url, url + `, "id": {"type": "string"}`, ""},
		"a new object with limits": {url, url + `, "sink": {"type": "object", "required": ["name"]}`, ""},
		"a new value":              {`"new"`, `"new", "gone"`, ""},
		"a second type":            {url, `"url": {"anyOf": [{"type": "string"}, {"type": "array", "minItems": 1}]}`, ""},
		"less required":            {`["url"]`, `[]`, ""},
		"a choice of required":     {`"required": ["url"]`, `"anyOf": [{"required": ["url"]}, {"required": ["check"]}]`, ""},
		"a choice without the old": {`"required": ["url"]`, `"anyOf": [{"required": ["a"]}, {"required": ["b"]}]`, "new: s(wait) object limit required a|b"},
		"a higher maximum":         {"200", "300", ""},
		"a renamed property":       {`"on"`, `"when"`, "lost: s(wait).on array"},
		"another type":             {url, `"url": {"type": "integer"}`, "lost: s(wait).url string"},
		"a lost type":              {`{"type": "boolean"}, `, "", "lost: s(wait).vars.* boolean"},
		"a lost value":             {`"new", `, "", "lost: s(wait).on[] string = new"},
		"more required":            {`["url"]`, `["url", "id"]`, "new: s(wait) object limit required id"},
		"a new enum":               {url, `"url": {"type": "string", "enum": ["a"]}`, "new: s(wait).url string limit enum"},
		"a new pattern":            {url, `"url": {"type": "string", "pattern": "^h"}`, "new: s(wait).url string limit pattern ^h"},
		"a lower maximum":          {"200", "100", "new: s(wait).vars object limit maxProperties 100"},
		"a closed object":          {`"required"`, `"additionalProperties": false, "required"`, "new: s(wait) object limit closed"},
	} {
		require.Contains(t, release, test.old, name)
		today := schemaFacts(t, "s", []byte(strings.Replace(release, test.old, test.new, 1)))
		if breaks := narrowed(saved, today); test.breaks == "" {
			assert.Empty(t, breaks, name)
		} else {
			assert.Contains(t, breaks, test.breaks, name)
		}
	}
}
