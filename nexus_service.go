package pollkeeper

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/nexus-rpc/sdk-go/nexus"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/temporalnexus"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// newNexusService returns the service that runs waits and groups for callers in other namespaces.
func newNexusService() *nexus.Service {
	service := nexus.NewService(wire.NexusService)
	service.MustRegister(newRunOperation(spec.KindWait), newRunOperation(spec.KindGroup))
	return service
}

// runOperation runs one kind of spec, and is named for it. It takes raw JSON, so that an unknown field is refused and not dropped.
type runOperation struct {
	nexus.Operation[json.RawMessage, spec.Receipt]
}

func newRunOperation(kind spec.Kind) runOperation {
	start := func(ctx context.Context, input json.RawMessage, request nexus.StartOperationOptions) (temporalnexus.WorkflowHandle[spec.Receipt], error) {
		s, err := parseNexusSpec(kind, input)
		if err != nil {
			return nil, &nexus.HandlerError{
				Type: nexus.HandlerErrorTypeBadRequest, Message: "the spec is not valid",
				Cause: temporal.NewNonRetryableApplicationError(err.Error(), wire.InvalidError, nil),
			}
		}
		options := workflowOptions(s, nexusRunID(kind, request.RequestID, input))
		// A request that is sent again joins its run, and starts no second one if that has ended.
		options.WorkflowIDConflictPolicy = enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING
		options.WorkflowIDReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE
		return temporalnexus.ExecuteUntypedWorkflow[spec.Receipt](ctx, request, options, wire.WorkflowOf(kind), s)
	}
	return runOperation{temporalnexus.MustNewWorkflowRunOperationWithOptions(
		temporalnexus.WorkflowRunOperationOptions[json.RawMessage, spec.Receipt]{Name: string(kind), Handler: start})}
}

// parseNexusSpec refuses an id, with which a caller could take a name that this namespace needs, or join a run of another's.
func parseNexusSpec(kind spec.Kind, input json.RawMessage) (spec.Spec, error) {
	s, err := spec.ParseAs(kind, input)
	if err == nil && s.Metadata().ID != "" {
		return nil, document.Errorf("id", "is chosen by the Nexus service; name the run with description or labels")
	}
	return s, err
}

// nexusRunID is the same for every try of one request, and cannot be guessed by anyone who has not seen the request.
func nexusRunID(kind spec.Kind, requestID string, input json.RawMessage) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%s", requestID, input))
	return fmt.Sprintf("nexus-%s-%x", kind, sum[:16])
}

var nexusRunIDPattern = regexp.MustCompile(`^nexus-(wait|group)-[0-9a-f]{32}$`)

// Cancel reaches only runs that the service started. The SDK would cancel any workflow that a token names, and tokens are not signed.
func (o runOperation) Cancel(ctx context.Context, token string, options nexus.CancelOperationOptions) error {
	var named struct {
		WorkflowID string `json:"wid"`
	}
	decoded, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || json.Unmarshal(decoded, &named) != nil || !nexusRunIDPattern.MatchString(named.WorkflowID) {
		return &nexus.HandlerError{Type: nexus.HandlerErrorTypeNotFound, Cause: errors.New("no operation has this token")}
	}
	return o.Operation.Cancel(ctx, token, options)
}
