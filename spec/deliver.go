package spec

import (
	"cmp"
	"slices"
)

// Target is where events or pokes go. Set exactly one of Webhook, Sink and Workflow.
type Target struct {
	// Webhook is a URL to POST to. Only a 2xx response counts as delivered.
	Webhook string `json:"webhook,omitempty"`
	// Credential names the worker's credential that signs or authorises the POST.
	Credential string `json:"credential,omitempty"`
	// Sink names a sink in the worker's config.
	Sink string `json:"sink,omitempty"`
	// Workflow is a workflow type to start for each event, with the event's ID as its ID and the event as its input.
	Workflow string `json:"workflow,omitempty"`
	// TaskQueue is the task queue on which to start that workflow. Default: the watch's own.
	TaskQueue string `json:"task_queue,omitempty"`
}

// Deliver sends events to a target. While the target refuses them, polling is held back.
type Deliver struct {
	Target
	// Batch is the most events in one delivery. Default: 100.
	Batch int `json:"batch,omitempty"`
	// GiveUpAfter is how long the target may keep refusing before the watch ends as undeliverable. Default: 24h.
	GiveUpAfter Duration `json:"give_up_after,omitempty"`
}

func (d Deliver) check() error {
	if d == (Deliver{}) {
		return nil
	}
	return cmp.Or(d.checkTarget("deliver"), notNegative("deliver.batch", d.Batch), notNegative("deliver.give_up_after", d.GiveUpAfter))
}

func (t Target) checkTarget(path string) error {
	set := slices.DeleteFunc([]string{t.Webhook, t.Sink, t.Workflow}, func(field string) bool { return field == "" })
	err := cmp.Or(
		require(len(set) == 1, path, "needs exactly one of webhook, sink and workflow"),
		require(t.Credential == "" || t.Webhook != "", path+".credential", "goes with webhook; set that too, or remove this"),
		require(t.TaskQueue == "" || t.Workflow != "", path+".task_queue", "goes with workflow; set that too, or remove this"),
	)
	if err == nil && t.Webhook != "" {
		return checkURL(path+".webhook", t.Webhook)
	}
	return err
}
