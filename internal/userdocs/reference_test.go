package userdocs

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/schema"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/reference.md")

const (
	reference      = "docs/reference.md"
	generatedBegin = "<!-- From here to the next comment, make generate writes this page from the schemas. -->\n"
	generatedEnd   = "<!-- The generated part ends here. -->\n"
)

func TestReferenceIsFresh(t *testing.T) {
	before, rest, begins := strings.Cut(read(t, reference), generatedBegin)
	written, after, ends := strings.Cut(rest, generatedEnd)
	require.True(t, begins && ends, "%s has lost a marker", reference)
	fresh := fieldTables(t)
	if *update {
		require.NoError(t, os.WriteFile(root+reference, []byte(before+generatedBegin+fresh+generatedEnd+after), 0o644))
		return
	}
	assert.Equal(t, fresh, written, "%s is stale: run make generate", reference)
}

func TestReferenceListsExactlyTheNamesOnTheWire(t *testing.T) {
	var declared, listed []string
	for _, match := range regexp.MustCompile(`\w(Workflow|Activity|Query|Update|Error) += "(.+)"`).FindAllStringSubmatch(read(t, "internal/wire/names.go"), -1) {
		declared = append(declared, match[1]+" "+match[2])
	}
	for _, match := range regexp.MustCompile("(?m)^\\| (Workflow|Activity|Query|Update|Error) \\| `(.+?)`").FindAllStringSubmatch(read(t, reference), -1) {
		listed = append(listed, match[1]+" "+match[2])
	}
	require.NotEmpty(t, declared)
	assert.ElementsMatch(t, declared, listed)
}

func fieldTables(t *testing.T) string {
	var specs, config jsonschema.Schema
	require.NoError(t, json.Unmarshal([]byte(schema.Spec()), &specs))
	require.NoError(t, json.Unmarshal([]byte(schema.Config()), &config))
	kinds := map[string][]string{}
	for _, kind := range specs.OneOf {
		kinds[kind.Title] = rows("", kind)
	}
	wait, watch, group := kinds["wait"], kinds["watch"], kinds["group"]
	polled := common(wait, watch)
	every := common(polled, group)
	return table("Every spec", every) + table("Waits and watches", without(polled, every)) +
		table("Wait", without(wait, polled)) + table("Watch", without(watch, polled)) + table("Group", without(group, every)) +
		table("Worker config", rows("", &config)) + "\n"
}

func common(a, b []string) []string { return without(a, without(a, b)) }

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(row string) bool { return slices.Contains(some, row) })
}

func table(title string, rows []string) string {
	return fmt.Sprintf("\n## %s\n\n| Field | Type | Default | Meaning |\n|---|---|---|---|\n%s", title, strings.Join(rows, ""))
}

// rows has one for each field of an object, at any depth. A group's members are waits, which have their own table.
func rows(prefix string, object *jsonschema.Schema) (all []string) {
	for field := object.Properties.Oldest(); field != nil; field = field.Next() {
		meaning, fallback := splitDefault(field.Value)
		if slices.Contains(object.Required, field.Key) {
			fallback = "required"
		}
		path := prefix + field.Key
		all = append(all, fmt.Sprintf("| `%s` | %s | %s | %s |\n", path, typeOf(field.Value), cell(fallback), cell(respell(meaning, object))))
		all = append(all, rows(path+".", field.Value)...)
		if entry := field.Value.AdditionalProperties; entry != nil && entry.Title != "wait" {
			all = append(all, rows(path+".*.", entry)...)
		}
	}
	return all
}

func splitDefault(field *jsonschema.Schema) (meaning, fallback string) {
	meaning, fallback, _ = strings.Cut(strings.Replace(field.Description, " The default is ", " Default: ", 1), " Default: ")
	if len(fallback) > 1 { // a lone dot is an expression
		fallback = strings.TrimSuffix(fallback, ".")
	}
	if strings.HasPrefix(fallback, ".") {
		fallback = "`" + fallback + "`"
	}
	if field.Type == "boolean" {
		fallback = cmp.Or(fallback, "false")
	}
	return meaning, fallback
}

// respell turns the Go names in a comment into the keys that users write.
func respell(comment string, object *jsonschema.Schema) string {
	return regexp.MustCompile(`^\w+|[a-z,.] [A-Z][a-z]\w+`).ReplaceAllStringFunc(comment, func(match string) string {
		cut := strings.LastIndex(match, " ") + 1
		for field := object.Properties.Oldest(); field != nil; field = field.Next() {
			if strings.EqualFold(strings.ReplaceAll(field.Key, "_", ""), match[cut:]) {
				return match[:cut] + "`" + field.Key + "`"
			}
		}
		return match
	})
}

func cell(text string) string {
	return strings.NewReplacer("|", `\|`, "*", `\*`, "<", "&lt;").Replace(text)
}

func typeOf(field *jsonschema.Schema) string {
	switch {
	case field.Const != nil:
		return fmt.Sprintf("`%v`", field.Const)
	case len(field.Enum) > 0:
		words := make([]string, len(field.Enum))
		for i, word := range field.Enum {
			words[i] = fmt.Sprintf("`%v`", word)
		}
		return strings.Join(words, ", ")
	case field.Type == "string" && field.Pattern != "":
		return "duration"
	case slices.ContainsFunc(field.AnyOf, func(s *jsonschema.Schema) bool { return s.Type == "object" }):
		return "any JSON"
	case field.Type == "string" || field.Type == "" && len(field.AnyOf) > 0:
		return "text"
	case field.Type == "array":
		return "list of " + typeOf(field.Items)
	case len(field.PatternProperties) > 0:
		return "map of status to " + typeOf(field.PatternProperties["^[0-9]+$"])
	case field.Type == "object" && field.Properties.Len() == 0:
		return "map of name to " + typeOf(field.AdditionalProperties)
	}
	return cmp.Or(field.Title, field.Type)
}
