package wait

import "encoding/json"

// Phase is what a wait's next request is for.
type Phase int

// The phases, in order.
const (
	PhasePoll   Phase = iota // ask how the job is doing
	PhaseResult              // the job has succeeded, so fetch its result
)

// MarshalJSON writes a boolean, which is how history stores the phase.
func (p Phase) MarshalJSON() ([]byte, error) { return json.Marshal(p == PhaseResult) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (p *Phase) UnmarshalJSON(data []byte) error {
	if *p = PhasePoll; string(data) == "true" {
		*p = PhaseResult
	}
	return nil
}
