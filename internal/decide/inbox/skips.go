package inbox

import "slices"

// Skips has the numbers, in order, of the events that were skipped while an earlier one was still pending.
// Its methods change nothing in place.
type Skips []int64

// Has reports whether an event is skipped.
func (s Skips) Has(number int64) bool {
	_, found := slices.BinarySearch(s, number)
	return found
}

// With adds an event that is not skipped yet.
func (s Skips) With(number int64) Skips {
	at, _ := slices.BinarySearch(s, number)
	return slices.Insert(slices.Clone(s), at, number)
}

// Past returns a number moved on over the skipped events that directly follow it, and the skips that lie beyond.
func (s Skips) Past(number int64) (int64, Skips) {
	for ; len(s) > 0 && s[0] <= number+1; s = s[1:] {
		number = max(number, s[0])
	}
	return number, s
}
