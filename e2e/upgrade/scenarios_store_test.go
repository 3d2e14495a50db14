package upgrade

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

func playStore(s *stage, api *fakeAPI, id string) {
	s.startRoster(api)
	both := list(`{"id": 1}`, `{"id": 2}`)
	api.script("/items", both, both, both, both, both, both, list(`{"id": 1}`))
	s.startWatch(id, `poll: {every: 100ms}, store: true, changes: [new, deleted]`)
	s.until(id, pending(3))
	s.steer(id, s.Pause)
	s.push(id, `{"id": 7}`)
	s.ack(id, 4)
	_, err := s.Replay(s.ctx, id, time.Now().Add(-time.Hour))
	require.NoError(s.t, err)
	s.cancel(id)
}

func playMove(s *stage, api *fakeAPI, id string) {
	api.script("/hook", body(""))
	s.startWatch(id, `poll: {every: 10m}`)
	s.until(id, pending(6))
	s.patch(id, `{"store": true, "deliver": {"webhook": "https://api.example.test/hook"}}`)
	s.until(id, func(status spec.Status) bool { return status.Feed.Delivered == 6 })
	s.cancel(id)
}
