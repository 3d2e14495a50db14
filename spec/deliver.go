package spec

import (
	"cmp"
	"slices"
)

// Target is where events or pokes go. Set exactly one of Webhook, Sink and Workflow, or only a Credential that holds a webhook's URL.
type Target struct {
	// Webhook is a URL to POST to. Only a 2xx response counts as delivered.
	Webhook string `json:"webhook,omitempty"`
	// Credential names the worker's credential that signs or authorises the POST. Without webhook, it is a url credential, which says where to POST.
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
	// Batch is the most events in one delivery. For a sink with rejected set, the default is 1. Default: 100.
	Batch int `json:"batch,omitempty"`
	// GiveUpAfter is how long the target may keep refusing before the watch ends as undeliverable. Default: 24h.
	GiveUpAfter Duration `json:"give_up_after,omitempty"`
	// Body is a jq expression on one event. The webhook then gets one POST for each event, with that body: a string as it is, anything else as JSON.
	Body string `json:"body,omitempty"`
	// Rejected sets aside an event that the target keeps rejecting, so that the rest go on.
	Rejected Rejected `json:"rejected,omitzero"`
}

// Rejected says when and where to set aside an event that the target rejects on its own. A rejection is a 4xx other than
// 401, 403, 404, 408, 410 and 429, a command's exit code 65, a failure of deliver.body, or an event too large for a workflow.
type Rejected struct {
	// After is how many rejections of one event it takes. Default: 3.
	After int `json:"after,omitempty"`
	// Sink names the sink in the worker's config that gets the event, with the reason in its field rejected.
	Sink string `json:"sink,omitempty"`
}

func (d Deliver) withDefaults() Deliver {
	if d.Sink != "" && d.Rejected.Sink != "" { // a sink that rejects one event may already have handled those before it
		d.Batch = cmp.Or(d.Batch, 1)
	}
	if d.Target != (Target{}) {
		d.Batch, d.GiveUpAfter = cmp.Or(d.Batch, 100), cmp.Or(d.GiveUpAfter, Duration(day))
	}
	if d.Rejected.Sink != "" {
		d.Rejected.After = cmp.Or(d.Rejected.After, 3)
	}
	return d
}

func (d Deliver) check() error {
	if d == (Deliver{}) {
		return nil
	}
	return cmp.Or(
		d.checkTarget("deliver"),
		notNegative("deliver.batch", d.Batch),
		notNegative("deliver.give_up_after", d.GiveUpAfter),
		require(d.Body == "" || d.Sink == "" && d.Workflow == "", "deliver.body", "goes with a webhook; use select to reshape items for another target"),
		expressionWith("deliver.body", d.Body),
		notNegative("deliver.rejected.after", d.Rejected.After),
		require(d.Rejected == Rejected{} || d.Rejected.Sink != "", "deliver.rejected.sink", "is required, so that no event is lost"),
		require(d.Sink == "" || d.Sink != d.Rejected.Sink, "deliver.rejected.sink", "must not be the sink that rejects the events"),
	)
}

func (t Target) checkTarget(path string) error {
	set := slices.DeleteFunc([]string{t.Webhook, t.Sink, t.Workflow}, func(field string) bool { return field == "" })
	secretURL := len(set) == 0 && t.Credential != ""
	err := cmp.Or(
		require(len(set) == 1 || secretURL, path, "needs exactly one of webhook, sink and workflow, or a credential that holds a webhook's URL"),
		require(t.Credential == "" || t.Webhook != "" || secretURL, path+".credential", "goes with webhook; set that too, or remove this"),
		require(t.TaskQueue == "" || t.Workflow != "", path+".task_queue", "goes with workflow; set that too, or remove this"),
	)
	if err == nil && t.Webhook != "" {
		return checkURL(path+".webhook", t.Webhook)
	}
	return err
}
