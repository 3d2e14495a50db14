// Package workflowid keeps the IDs that Pollkeeper gives to Temporal within what its databases store.
package workflowid

import (
	"errors"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
)

// maxBytes is the width of an ID in Temporal's PostgreSQL and MySQL schemas.
const maxBytes = 255

// ErrTooLong is among the errors of a member whose ID would not fit.
var ErrTooLong = errors.New("the ID is too long")

// Member returns the workflow ID of a group's member.
func Member(group, name string) string { return group + "/" + name }

// CheckMembers returns an error for the first of a group's names that would make its member's ID too long.
func CheckMembers(group string, names []string) error {
	for _, name := range names {
		if size := len(Member(group, name)); size > maxBytes {
			return tooLong{document.Errorf(document.Join("waits", name),
				"its ID, GROUP/NAME, would be %d bytes, over the limit of %d; shorten the name or the group's ID", size, maxBytes)}
		}
	}
	return nil
}

type tooLong struct{ error }

func (e tooLong) Unwrap() []error { return []error{e.error, ErrTooLong} }
