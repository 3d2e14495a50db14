package wire

import (
	"encoding/json"
	"fmt"
)

// MaxPayloadBytes is Temporal's limit of 2 MiB on a payload, less room for what is sent around it.
const MaxPayloadBytes = 2<<20 - 16<<10

// StoredSize returns the size of a value in a payload, before any codec. There JSON takes six bytes for
// each <, >, &, U+2028 and U+2029, also in raw JSON, and four for every three of a []byte.
func StoredSize[T any](value T) int {
	encoded, _ := json.Marshal(value) // a value that does not encode is refused when it is sent
	return len(encoded)
}

// OverLimit returns the end of a sentence, from its verb on, which says that a stored size is too large.
func OverLimit(size int) string {
	return fmt.Sprintf("is over Temporal's limit of 2 MiB for a payload: it takes %d KiB as stored, where each <, > and & is six bytes", size>>10)
}
