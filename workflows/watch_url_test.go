package workflows_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// sixItems lists the keys 0 to 5, in pages whose size and numbers go by the limit.
func sixItems(r request) reply {
	limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
	page, _ := strconv.Atoi(r.URL.Query().Get("p"))
	var ids []any
	for id := page * limit; id < (page+1)*limit; id++ {
		ids = append(ids, id)
	}
	next := strconv.Itoa(page + 1)
	if (page+1)*limit == 6 {
		next = "null"
	}
	return reply{body: fmt.Sprintf(`{"items": %s, "next": %s}`, listing(ids...).body, next)}
}

func TestANewURLInMidWalkSendsEachItemOnceWhereverAWorkerCrashes(t *testing.T) {
	for _, storage := range []string{"", "store: true\nchanges: [new, deleted]\n"} {
		for crashAt := range 7 {
			source := func(limit int) string {
				return fmt.Sprintf("url: https://api.test/list?limit=%d\nitems: .items\npage: {style: cursor, next: .next, param: p}\n"+
					"deliver: {sink: s}\npoll: {every: 1m}\nbudget: {time: 20m}\n%s", limit, storage)
			}
			h, keys := storedHarness(t, func(r request) reply {
				answer := sixItems(r)
				if r.URL.Query().Get("limit") == "1" && r.URL.Query().Get("p") == "2" {
					answer = reply{status: 429}.with("Retry-After", "300")
				}
				answer.crash = r.index == crashAt
				return answer
			}, accepts)
			resized := string(h.input(spec.KindWatch, source(3)))
			plain := h.sendAt(2*time.Minute, wire.SpecUpdate, resized)
			kept := h.sendAt(3*time.Minute, wire.KeepPlaceUpdate, resized)
			receipt := h.run(spec.KindWatch, source(1))

			require.ErrorContains(t, plain.err, "--keep-place")
			require.NoError(t, kept.err)
			assert.Equal(t, spec.ReasonDeadline, receipt.Reason, receipt.Message)
			assert.Equal(t, numbersBelow(6), *keys, "%s with a crash at %d", storage, crashAt)
		}
	}
}
