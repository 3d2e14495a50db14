package upgrade

import (
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// host is a user's workflow. The library's calls write to its history, so that must replay too. It never changes.
func host(ctx workflow.Context, wait spec.Wait, group spec.Group, watch spec.Watch) (spec.Receipt, error) {
	job := pollkeeper.Start[struct{}](ctx, wait)
	for changes := job.Changes(); changes.Receive(ctx, nil); {
		workflow.GetLogger(ctx).Info("changed")
	}
	if _, receipt, err := job.Get(ctx); err != nil {
		return receipt, err
	}
	if receipt, err := pollkeeper.AwaitGroup(ctx, group); err != nil {
		return receipt, err
	}
	events := pollkeeper.Subscribe(ctx, watch)
	for _, more := events.Next(ctx); more; {
		_, more = events.Next(ctx)
	}
	return events.Get(ctx)
}

func playHost(s *stage, api *fakeAPI, id string) {
	api.script("/job", job("queued"), job("running"), job("passed"))
	wait := s.parse(`{kind: wait, id: ` + wire.MemberID(id, "job") + `, poll: {every: 100ms}, ` + jobRules + `}`)
	group := s.parse(`{kind: group, waits: {only: {` + jobRules + `}}}`)
	watch := s.parse(`{kind: watch, id: ` + wire.MemberID(id, "feed") + `, once: true, ` + feedRules + `}`)
	run, err := s.temporal.ExecuteWorkflow(s.ctx, client.StartWorkflowOptions{ID: id, TaskQueue: id}, host, wait, group, watch)
	require.NoError(s.t, err)
	require.NoError(s.t, run.Get(s.ctx, nil))
}
