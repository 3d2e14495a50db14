package wire

import "github.com/pollkeeper/pollkeeper/spec"

// MemoKey is where a workflow's memo holds its Memo.
const MemoKey = "pollkeeper"

// Memo is what can be read of a run without a worker.
type Memo struct {
	spec.Summary
	Fingerprint string `json:"fingerprint"`
}
