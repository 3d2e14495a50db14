package paging_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

func TestWhichURLsLackAPart(t *testing.T) {
	input := map[string]any{"id": "7", "blank": "", "word": "null", "self": "https://api.test/jobs/7"}
	for lacks, expressions := range map[bool][]string{
		true: {
			`"/jobs/" + .typo`, `"/jobs/" + .blank`, `"/jobs/\(.typo)"`, `"/jobs/\(.blank)"`, `"/jobs/\(.typo | @uri)"`, `@uri "/jobs/\(.typo)"`,
			`"/jobs/" + (.typo | tostring)`, `["/jobs", .typo] | join("/")`, `"/jobs/" + .typo + .blank`,
			`.links.self + "/status"`, `"/jobs/" + .typo + ".json"`, `"/jobs/job-" + .typo`, `"?id=" + .typo`, `"?id=\(.blank)&a=\(.typo // "")"`,
			`"/jobs/" + (.typo // "")`, `"/jobs/\(.typo // "" | @uri)"`, `"/jobs/" + (.blank // .id)`, `"/jobs/" + (.blank | ascii_upcase)`,
			`if .blank then "/jobs/\(.blank)" else null end`, `if .blank == "" then "/jobs/" + .typo else "/top" end`,
			`"/jobs/\(.typo // "")#x"`, `"/jobs/\(.typo // ""):cancel"`, `"/jobs/\(.typo // "");v=1"`,
			`"/jobs/" + $headers.job`, `"/jobs/" + ($headers.location | split("/") | last)`,
		},
		false: {
			`.self`, `"/jobs/" + .id + .typo`, `"/jobs/" + .blank + .id`, `"/jobs/\(.word)"`, `"/jobs/\(.id)?parent=null"`, `"/jobs/" + (.typo // .id)`,
			`"/jobs/7?lang=\(.typo // "")"`, `"/jobs/7?lang=" + (.blank // "")`, `"/jobs/7/" + (if .draft then "draft" else "" end)`,
			`if .blank == "" then "/jobs/\(.id)" else "/in/\(.blank)/jobs/\(.id)" end`, `if (.typo // "") == "" then "/top" else "/in/\(.typo)" end`,
			`.self | split("/") | .[:-1] | join("/")`, `"/jobs/\(.id | tonumber + 1)"`, `null`,
			`"/jobs/ab_" + (.typo // "")`, `"/jobs/7?lang=\(.blank // .typo // "")"`, `$headers.location`, `"/jobs/" + (.self | split("/") | last)`,
		},
	} {
		for _, expression := range expressions {
			scope := jq.NewScope(0, map[string]string{"location": "/jobs/8/", "job": ""}, "")
			value, err := scope.Value(expression, input)
			require.NoError(t, err, expression)
			assert.Equal(t, lacks, paging.LacksAPart(scope, expression, input, value), expression)
			scope.Close()
		}
	}
}
