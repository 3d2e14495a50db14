package e2e

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A team that embeds the library, or runs its tests, must never have to compile the Temporal server.
func TestOnlyTheEngineAndItsUsersDependOnTheServer(t *testing.T) {
	t.Parallel()
	// With -test, each package is listed again as "PATH [PATH.test]", "PATH_test [PATH.test]" and "PATH.test".
	testSuffix := regexp.MustCompile(`(_test)? \[.*|\.test$`)
	list := exec.Command("go", "list", "-test", "-f", `{{.ImportPath}}:{{join .Deps ","}}`, "./...")
	list.Dir, list.Stderr = "..", t.Output()
	output, err := list.Output()
	require.NoError(t, err)

	var dependents []string
	for line := range strings.Lines(string(output)) {
		if name, deps, _ := strings.Cut(line, ":"); strings.Contains(deps, "go.temporal.io/server/") {
			dependents = append(dependents, strings.TrimPrefix(testSuffix.ReplaceAllString(name, ""), module+"/"))
		}
	}
	slices.Sort(dependents)
	dependents = slices.Compact(dependents)
	assert.Subset(t, []string{"cmd/pollkeeper", "e2e", "e2e/chaos", "e2e/upgrade", "internal/engine"}, dependents)
	assert.Contains(t, dependents, "cmd/pollkeeper", "the search finds a package that does")
}

func TestTheLibraryLinksNoDriverExporterOrCloudSDK(t *testing.T) {
	t.Parallel()
	heavy := regexp.MustCompile(`(?m)^(github\.com/(aws|jackc)|modernc\.org/sqlite|go\.opentelemetry\.io/otel/(sdk|exporters)).*`)
	linked := func(packages ...string) []string {
		list := exec.Command("go", append([]string{"list", "-deps"}, packages...)...)
		list.Dir, list.Stderr = "..", t.Output()
		output, err := list.Output()
		require.NoError(t, err)
		return heavy.FindAllString(string(output), -1)
	}
	assert.Empty(t, linked(".", "./pollkeepertest"))
	assert.NotEmpty(t, linked("./worker"), "the search finds a package that does")
}
