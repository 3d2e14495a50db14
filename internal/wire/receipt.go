package wire

import (
	"errors"

	"go.temporal.io/sdk/temporal"

	"github.com/pollkeeper/pollkeeper/spec"
)

// RecoverReceipt fills receipt from the error of a workflow that ended under fail_workflow. It returns any other error.
func RecoverReceipt(err error, receipt *spec.Receipt) error {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && failure.Type() == OutcomeError {
		return failure.Details(receipt)
	}
	return err
}
