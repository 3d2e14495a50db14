package meter_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestExpressionsThatRunOutOfTimeAreTriedAgainBeforeThatIsFatal(t *testing.T) {
	ok := response.NewReader(source.Response{Status: 200}, spec.FormatJSON)
	slow, large, answered := ok.Fatal(spec.ReasonTooLarge, jq.ErrTime), ok.Fatal(spec.ReasonTooLarge, jq.ErrLimit), ok.Answered()
	for name, attempts := range map[string][]meter.Attempt{
		"three in a row":              {slow, slow, slow},
		"an answer starts again":      {slow, slow, answered, slow, slow, slow},
		"any other limit is the last": {large},
	} {
		for _, tries := range []int{1, 5} {
			e := spec.Watch{Endpoint: spec.Endpoint{Retry: spec.Retry{Attempts: tries}}}.WithDefaults().Endpoint
			var m meter.Meter
			for i, attempt := range attempts {
				assert.Equal(t, i == len(attempts)-1, m.Record(&e, attempt, time.Unix(int64(i), 0)).Ending != nil, "%s, attempt %d", name, i)
			}
		}
	}
}
