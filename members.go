package pollkeeper

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const membersAtOnce = 8

// withMembers brings a running group's status up to date from its members.
func (f *follower) withMembers(ctx context.Context, group spec.Status) (spec.Status, error) {
	if len(group.Members) == 0 {
		return group, nil
	}
	members := maps.Clone(group.Members)
	if f.members == nil {
		f.members = map[string]*follower{}
	}
	var mu sync.Mutex
	var asking errgroup.Group
	asking.SetLimit(membersAtOnce)
	for name, known := range group.Members {
		if known.Receipt != nil {
			continue
		}
		member := cmp.Or(f.members[name], &follower{client: f.client, id: wire.MemberID(f.id, name)})
		f.members[name] = member
		asking.Go(func() error {
			status, err := member.refresh(ctx)
			if errors.Is(err, errQueryFailed) {
				return err
			}
			var slow error
			if isTransient(err) {
				status, slow, err = member.status, err, nil // use its last known status
			}
			// The member has not started in this run of the group, or it has ended and the group is about to report that.
			if err != nil || status.StartedAt.Before(group.StartedAt) {
				return slow
			}
			mu.Lock()
			defer mu.Unlock()
			members[name] = status
			return slow
		})
	}
	err := asking.Wait()
	for name, member := range members {
		if group.Members[name].Receipt != nil {
			members[name] = withReceipt(member, member.Receipt)
		} else if member.ID != "" {
			group.Spent = meter.AddSpent(group.Spent, member.Spent)
		}
	}
	group.Members = members
	return group, err
}
