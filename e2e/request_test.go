package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestQuietPollsWithABodyAWindowAndExpandGoIntoShifts(t *testing.T) {
	t.Parallel()
	for _, stored := range []bool{false, true} {
		t.Run(fmt.Sprint("store=", stored), func(t *testing.T) {
			t.Parallel()
			var second atomic.Bool
			var fetched atomic.Int64
			api := newAPI(t, func(w http.ResponseWriter, r *http.Request) {
				switch asked, _ := io.ReadAll(r.Body); {
				case r.Method == http.MethodGet:
					fetched.Add(1)
					body(`"detail"`)(w, r)
				case strings.Contains(string(asked), "null"):
					code(http.StatusBadRequest)(w, r)
				case second.Load():
					listing("a", "b")(w, r)
				default:
					listing("a")(w, r)
				}
			})
			watch := listWatch(api.url)
			watch.Method, watch.ReadOnly, watch.Body, watch.Store = spec.MethodPost, true, "[$since, $until]", stored
			watch.Since.Window, watch.Since.MaxAge = spec.Duration(time.Hour), spec.Duration(150*time.Minute)
			watch.Expand.URL = ".id"

			s := newStage(t).withWorker(withSQLite(t))
			id := s.start(watch)
			s.until(id, func(status spec.Status) bool { return status.Spent.Polls > 20 })
			second.Store(true)
			s.until(id, pending(2))
			assert.JSONEq(t, `"detail"`, string(s.inbox(id)[1].Item))
			_, err := s.HandOff(s.ctx, id) // which lets a request in flight finish
			require.NoError(t, err)
			assert.Equal(t, s.result(id).Spent.Requests, api.requests())
			assert.EqualValues(t, 2, fetched.Load())

			var activities []string
			for _, event := range s.history(id) {
				if scheduled := event.GetActivityTaskScheduledEventAttributes(); scheduled != nil {
					activities = append(activities, scheduled.GetActivityType().GetName())
				}
			}
			assert.Contains(t, activities, wire.ShiftActivity)
			s.replayRuns(id)
		})
	}
}
