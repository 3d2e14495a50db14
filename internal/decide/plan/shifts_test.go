package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestQuietActionsFollowShifts(t *testing.T) {
	for name, row := range map[string]struct {
		poll spec.Poll
		want int64
	}{
		"in shifts":  {spec.Poll{Every: spec.Duration(time.Second)}, 16 + 10980},
		"audited":    {spec.Poll{Every: spec.Duration(time.Second), Audit: true}, 2 * 86400},
		"a long gap": {spec.Poll{Every: spec.Duration(time.Minute)}, 2 * 1440},
	} {
		watch := spec.Watch{Endpoint: spec.Endpoint{Poll: row.poll}}.WithDefaults()
		assert.Equal(t, row.want, loadOf(watch.Endpoint, traits{}).Quiet.Actions, name)
	}
}
