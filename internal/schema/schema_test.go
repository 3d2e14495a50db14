package schema

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/spec"
)

// The generator lives here so that no program links it.
var update = flag.Bool("update", false, "rewrite the schema files")

const durationPattern = `^(0|([0-9]*\.?[0-9]+(d|h|m|s|ms|us|µs|ns))+)$`

func TestSchemasAreFresh(t *testing.T) {
	for _, file := range []struct {
		name, embedded string
		fresh          *jsonschema.Schema
	}{
		{"spec.schema.json", Spec(), generateSpec(t)},
		{"config.schema.json", Config(), generate(t, "Pollkeeper worker config", activities.Config{})},
	} {
		encoded, err := json.MarshalIndent(file.fresh, "", "  ")
		require.NoError(t, err)
		if *update {
			require.NoError(t, os.WriteFile(file.name, append(encoded, '\n'), 0o644))
			continue
		}
		assert.JSONEq(t, string(encoded), file.embedded, "%s is stale: run go generate ./internal/schema", file.name)
	}
}

func TestEveryFieldIsDescribed(t *testing.T) {
	var check func(path string, s *jsonschema.Schema)
	check = func(path string, s *jsonschema.Schema) {
		for field := s.Properties.Oldest(); field != nil; field = field.Next() {
			assert.NotEmpty(t, field.Value.Description, path+field.Key)
			check(path+field.Key+".", field.Value)
		}
		for _, kind := range s.OneOf {
			check(path, kind)
		}
		if s.AdditionalProperties != nil {
			check(path+"*.", s.AdditionalProperties)
		}
	}
	check("", generateSpec(t))
	check("", generate(t, "", activities.Config{}))
}

func TestListsOfWordsAgreeWithTheParser(t *testing.T) {
	watch := generateSpec(t).OneOf[1].Properties
	formats := []string{"json", "text", "feed", "ndjson", "csv", "xml"}
	for _, field := range []struct {
		template string
		words    []string
		schema   *jsonschema.Schema
	}{
		{"changes: [%s]", []string{"new", "updated", "deleted"}, watch.Value("changes").Items},
		{"format: %s", formats, watch.Value("format")},
		{"expand: {url: .u, format: %s}", formats, watch.Value("expand").Properties.Value("format")},
	} {
		for _, word := range field.words {
			setting := fmt.Sprintf(field.template, word)
			_, err := spec.Parse([]byte("kind: watch\nurl: https://api.test\nitems: .i\nversion: .v\nstore: true\n" + setting))
			listed := slices.ContainsFunc(field.schema.Enum, func(value any) bool { return fmt.Sprint(value) == word })
			assert.Equal(t, err == nil, listed, setting)
		}
	}
}

func TestDurationPatternAgreesWithTheParser(t *testing.T) {
	for _, text := range []string{"500ms", "1h30m", "7d", "1.5d12h", "0", "30", "soon", "5 minutes", ""} {
		var d spec.Duration
		if d.UnmarshalText([]byte(text)) == nil {
			assert.Regexp(t, durationPattern, text)
		} else {
			assert.NotRegexp(t, durationPattern, text)
		}
	}
}

func generate(t *testing.T, title string, value any) *jsonschema.Schema {
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, RequiredFromJSONSchemaTags: true, Mapper: mapType}
	for _, folder := range []string{"../../spec", "../../activities"} {
		require.NoError(t, reflector.AddGoComments("github.com/pollkeeper/pollkeeper/internal/schema", folder, jsonschema.WithFullComment()))
	}
	for name, comment := range reflector.CommentMap {
		reflector.CommentMap[name] = strings.ReplaceAll(comment, "\n", " ")
	}
	generated := reflector.Reflect(value)
	generated.Title = title
	return generated
}

func generateSpec(t *testing.T) *jsonschema.Schema {
	watch := generateEndpoint(t, spec.Watch{})
	watch.Properties.Value("format").Enum = oneOf(spec.FormatJSON, spec.FormatText, spec.FormatFeed, spec.FormatNDJSON, spec.FormatCSV, spec.FormatXML).Enum
	watch.Properties.Value("expand").Properties.Value("format").Enum = oneOf(spec.FormatJSON, spec.FormatText, spec.FormatXML, spec.FormatNDJSON).Enum
	return &jsonschema.Schema{Version: jsonschema.Version, Title: "Pollkeeper spec", OneOf: []*jsonschema.Schema{generateWait(t), watch, generateGroup(t)}}
}

func generateWait(t *testing.T) *jsonschema.Schema {
	wait := generateEndpoint(t, spec.Wait{})
	for _, list := range []string{"success", "failure", "pending", "blocked"} {
		wait.Properties.Value(list).Items = scalar()
	}
	wait.Properties.Value("page").Properties.Delete("resume")
	return wait
}

func generateGroup(t *testing.T) *jsonschema.Schema {
	member := generateWait(t)
	member.Required = nil
	member.Properties.Delete("id")
	member.Properties.Delete("fail_workflow")
	group := generateKind(t, spec.Group{}, "waits")
	waits := group.Properties.Value("waits")
	waits.AdditionalProperties, waits.MinProperties, waits.MaxProperties = member, new(uint64(1)), new(uint64(200))
	return group
}

func generateEndpoint(t *testing.T, run spec.Spec) *jsonschema.Schema {
	kind := generateKind(t, run)
	kind.AnyOf = []*jsonschema.Schema{{Required: []string{"url"}}, {Required: []string{"check"}}}
	if run.Kind() == spec.KindWait { // submit.poll_url takes the place of url
		kind.AnyOf = append(kind.AnyOf, &jsonschema.Schema{Required: []string{"submit"}})
	}
	kind.Properties.Value("statuses").PatternProperties["^[0-9]+$"] = oneOf(run.Kind().Actions()...)
	names := kind.Properties.Value("preset")
	for _, preset := range spec.Presets() {
		if preset.Kind == run.Kind() {
			names.Enum = append(names.Enum, preset.Name)
		}
	}
	return kind
}

func generateKind(t *testing.T, run spec.Spec, required ...string) *jsonschema.Schema {
	kind := generate(t, string(run.Kind()), run)
	kind.Version, kind.Required = "", append([]string{"kind"}, required...)
	kind.Properties.Set("kind", &jsonschema.Schema{Const: run.Kind(), Description: "Kind says which workflow runs the spec."})
	kind.Properties.Set("$schema", &jsonschema.Schema{Type: "string", Description: "Where an editor finds this schema."})
	require.NoError(t, kind.Properties.MoveToFront("kind"))
	return kind
}

func mapType(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[spec.Duration]():
		return &jsonschema.Schema{Type: "string", Pattern: durationPattern, Examples: []any{"500ms", "1h30m", "7d"}}
	case reflect.TypeFor[spec.Args]():
		return &jsonschema.Schema{AnyOf: append(scalar().AnyOf, &jsonschema.Schema{Type: "object"}, &jsonschema.Schema{Type: "array"})}
	case reflect.TypeFor[spec.Format]():
		return oneOf(spec.FormatJSON, spec.FormatText, spec.FormatNDJSON, spec.FormatCSV, spec.FormatXML)
	case reflect.TypeFor[spec.Compression]():
		return oneOf(spec.CompressionGzip)
	case reflect.TypeFor[spec.Change]():
		return oneOf(spec.ChangeNew, spec.ChangeUpdated, spec.ChangeDeleted)
	case reflect.TypeFor[spec.Need]():
		return oneOf(spec.NeedAll, spec.NeedAny)
	case reflect.TypeFor[spec.Order]():
		return oneOf(spec.OrderNewestFirst)
	case reflect.TypeFor[spec.PageStyle]():
		return oneOf(spec.PageLink, spec.PageCursor, spec.PageURL, spec.PageOffset, spec.PageNumber)
	case reflect.TypeFor[map[string]string]():
		return &jsonschema.Schema{Type: "object", AdditionalProperties: scalar()}
	}
	return nil
}

// scalar is any value that a spec reads as text.
func scalar() *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}}}
}

func oneOf[Word ~string](words ...Word) *jsonschema.Schema {
	enum := &jsonschema.Schema{Type: "string"}
	for _, word := range words {
		enum.Enum = append(enum.Enum, word)
	}
	return enum
}
