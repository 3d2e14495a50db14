package compat

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const releasedSource = `
import "core"
const Limit = 10
var Default Spec
type Spec struct { URL string "json:\"url\""; Retry Retry; base }
type base struct { ID string }
type Retry struct { Tries int }
type Config = core.Config
type Sink interface { Send(Spec) error }
type Sealed interface { Kind() string; seal() }
func (Spec) Check() error { return nil }
func (*Spec) Reset() {}
func Start(spec Spec, tags ...string) (run core.Run) { return }
func Decode[T any](data []byte) (value T) { return }
// core
type Config struct { Queue string }
type Run struct { ID string }
`

func TestWhichChangesToTheAPIAreBreaks(t *testing.T) {
	saved := apiFacts(compile(t, releasedSource), nil)
	for name, test := range map[string]struct {
		edits  []string
		breaks string
	}{
		"a new function":              {[]string{"var Default", "func Stop() {}; var Default"}, ""},
		"a new field":                 {[]string{"Tries int", "Tries, Most int"}, ""},
		"a renamed parameter":         {[]string{"spec Spec,", "s Spec,"}, ""},
		"a value receiver":            {[]string{"(*Spec)", "(Spec)"}, ""},
		"a method no user implements": {[]string{"seal()", "seal(); Name() string"}, ""},
		"a second name for a type":    {[]string{"var Default", "type Again = Retry; var Default"}, ""},
		"a type moved behind an alias": {[]string{
			"type Retry struct { Tries int }", "type Retry = core.Policy", "type Run", "type Policy struct { Tries int }; type Run"}, ""},

		"a lost variable":         {[]string{"var Default Spec", ""}, "p.Default var p.Spec"},
		"another constant":        {[]string{"= 10", "= 11"}, "p.Limit const untyped int = 10"},
		"another parameter":       {[]string{"...string", "[]string"}, "p.Start func(p.Spec, []string...) ((unexported).Run)"},
		"a narrower constraint":   {[]string{"T any", "T comparable"}, "p.Decode func[any]([]uint8) ($0)"},
		"a field's type":          {[]string{"Tries int", "Tries int64"}, `p.Retry.Tries field int json:""`},
		"a field's JSON name":     {[]string{`\"url`, `\"uri`}, `p.Spec.URL field string json:"url"`},
		"a promoted field":        {[]string{"base struct { ID", "base struct { Name"}, `p.Spec.(promoted).ID field string json:""`},
		"a field behind an alias": {[]string{"Queue", "TaskQueue"}, `p.Config.Queue field string json:""`},
		"a field of a result":     {[]string{"Run struct { ID", "Run struct { Name"}, `(unexported).Run.ID field string json:""`},
		"a lost method":           {[]string{"Reset", "Clear"}, "p.Spec.Reset pointer method func()"},
		"a pointer receiver":      {[]string{"(Spec) Check", "(*Spec) Check"}, "p.Spec.Check value method func() (error)"},
		"a wider interface":       {[]string{"Send(Spec) error", "Send(Spec) error; Close()"}, "p.Sink is implemented by interface{Send func(p.Spec) (error)}"},
		"a sealed interface":      {[]string{"Send(Spec) error", "Send(Spec) error; seal()"}, "p.Sink is implemented by interface{Send func(p.Spec) (error)}"},
		"a slice deep inside":     {[]string{"Tries int", "Tries int; gaps []int"}, "p.Spec is comparable"},
	} {
		source := strings.NewReplacer(test.edits...).Replace(releasedSource)
		require.NotEqual(t, releasedSource, source, name)
		if breaks := lost(saved, apiFacts(compile(t, source), saved)); test.breaks == "" {
			assert.Empty(t, breaks, name)
		} else {
			assert.Contains(t, breaks, "lost: "+test.breaks, name)
		}
	}
}

// compile checks a public package and, after the line "// core", an internal one that it imports.
func compile(t *testing.T, source string) []*types.Package {
	t.Helper()
	check := func(path, source string, imports types.Importer) *types.Package {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "", source, 0)
		require.NoError(t, err)
		checked, err := (&types.Config{Importer: imports}).Check(module+path, files, []*ast.File{file}, nil)
		require.NoError(t, err)
		return checked
	}
	public, internal, _ := strings.Cut(source, "// core")
	return []*types.Package{check("/p", "package p"+public, onlyImport{check("/internal/core", "package core"+internal, nil)})}
}

type onlyImport struct{ pkg *types.Package }

func (i onlyImport) Import(string) (*types.Package, error) { return i.pkg, nil }
