package wait

import (
	"encoding/json"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Reading is what a wait's rules make of one response.
type Reading struct {
	Status   int             `json:"status,omitempty"`
	Class    spec.Class      `json:"class,omitempty"`
	State    string          `json:"state,omitempty"`
	Progress json.RawMessage `json:"progress,omitempty"`
	Detail   string          `json:"detail,omitempty"`
	Why      string          `json:"why,omitempty"`      // what explains the class, where the state does not
	Evidence string          `json:"evidence,omitempty"` // as in a meter.Attempt; no decision may read it
	Warnings []string        `json:"warnings,omitempty"`

	Output      json.RawMessage `json:"output,omitempty"`
	OutputFault string          `json:"output_fault,omitempty"`

	Result      string `json:"result,omitempty"` // the URL of a successful job's result
	ResultFault string `json:"result_fault,omitempty"`

	Page   *Page   `json:"turn,omitempty"`   // set, alone, for a page that does not end its walk
	Joined *Joined `json:"joined,omitempty"` // set if the list came from several pages

	Healthy     bool `json:"healthy,omitempty"`      // a health check passed by its status alone
	Gone        bool `json:"gone,omitempty"`         // a wait with gone found nothing there
	NotFound    bool `json:"not_found,omitempty"`    // a 404 that no rule covers
	NotModified bool `json:"not_modified,omitempty"` // the machine repeats its cached reading
	Readable    bool `json:"readable,omitempty"`     // the server described the job

	Validators weburl.Validators `json:"validators,omitzero"`
}

func (reading *Reading) unknown(why error) {
	reading.Class, reading.Healthy, reading.Why = spec.ClassUnknown, false, text.Clip(why.Error(), 300)
}
