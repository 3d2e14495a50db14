package wait

import (
	"encoding/json"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// MaxOutputBytes bounds a receipt's output.
	MaxOutputBytes   = 256 << 10
	maxProgressBytes = 1000
	maxDetailBytes   = 1000
)

// describe evaluates the expressions that decide nothing, so a fault in one is only a warning.
func (reading *Reading) describe(w *spec.Wait, r *response.Reader, body any, unparsed error) {
	evaluate := func(name, source string) any {
		if source == "" || unparsed != nil {
			return nil
		}
		value, err := r.Value(source, body)
		if err != nil {
			reading.Warnings = append(reading.Warnings, response.Failed(name, source, err).Error())
		}
		return value
	}
	reading.Detail = text.Clip(jq.Text(evaluate("detail", w.Detail)), maxDetailBytes)
	if progress := evaluate("progress", w.Progress); progress != nil {
		reading.Progress = jq.Encode(progress)
		if long := reading.Progress; len(long) > maxProgressBytes { // the hash keeps a change visible
			reading.Progress = jq.Encode(fmt.Sprintf("%s %x", text.Clip(string(long), maxStateBytes), xxhash.Sum64(long)))
		}
		reading.Progress = asStored(reading.Progress)
	}
	if w.Result != "" && reading.Class == spec.ClassSuccess {
		reading.findResult(w.Result, r, body, unparsed)
	}
	if reading.Result == "" || w.ResultSink != "" {
		reading.setOutput(w.Output, r, body, unparsed)
	}
}

func (reading *Reading) setOutput(source string, r *response.Reader, body any, err error) {
	if source == "" {
		return
	}
	var output any
	if err == nil {
		output, err = r.Value(source, body)
	}
	switch encoded := asStored(jq.Encode(output)); {
	case err != nil:
		reading.OutputFault = "the output was left out: " + text.Clip(err.Error(), 300)
	case len(encoded) > MaxOutputBytes:
		reading.OutputFault = fmt.Sprintf("the output was left out: it is over the limit of %d KiB; select less, or use result_sink", MaxOutputBytes>>10)
	default:
		reading.Output = encoded
	}
}

// asStored escapes JSON as a trip through history does, so that it is measured and compared as it comes back.
func asStored(value json.RawMessage) json.RawMessage {
	stored, _ := json.Marshal(value) // value is valid JSON
	return stored
}
