// Package inbox keeps a watch's events, compressed and in order, until they are delivered or acknowledged.
package inbox

import (
	"fmt"
	"iter"
	"slices"

	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// MaxBytes is the compressed size at which an inbox is full. One that is not full takes a whole page, however large.
	MaxBytes = 256 << 10
	// Small batches are merged up to this many raw bytes, so that they compress together.
	mergeBytes = 32 << 10
	// batchOverhead is about what a batch's other fields take.
	batchOverhead = 48
)

// Inbox is a queue of events. It is stored in checkpoints, so its JSON names are fixed.
type Inbox struct {
	Batches  []Batch `json:"batches,omitempty"`
	Buffered []Batch `json:"held,omitempty"` // these have no numbers yet, and the newest batch is first
	Numbered int64   `json:"numbered,omitempty"`
	Acked    int64   `json:"acked,omitempty"`
	Skips    Skips   `json:"skips,omitempty"`
	// AsideInRow is how many events were set aside since one was last delivered.
	AsideInRow int `json:"aside_in_row,omitempty"`

	head []Record // Batches[0] unpacked, while it is being delivered in parts
}

// Pending returns how many events can be read.
func (in *Inbox) Pending() int { return int(in.Numbered-in.Acked) - len(in.Skips) }

// Bytes returns the compressed size, buffered events included.
func (in *Inbox) Bytes() (size int) {
	for _, batches := range [][]Batch{in.Batches, in.Buffered} {
		for _, batch := range batches {
			size += len(batch.Records) + batchOverhead
		}
	}
	return size
}

// Add numbers records and queues them. No other run may use the same epoch.
func (in *Inbox) Add(epoch string, records []Record) error {
	if len(records) == 0 {
		return nil
	}
	if n := len(in.Batches); n > 0 && in.Batches[n-1].Epoch == epoch && in.Batches[n-1].Row == 0 && in.Batches[n-1].Raw+rawSize(records) <= mergeBytes {
		tail := in.Batches[n-1]
		earlier, err := tail.Unpack()
		if err != nil {
			return err
		}
		in.Batches[n-1], in.head = newBatch(epoch, tail.First, append(earlier, records...)), nil
	} else {
		in.Batches = append(in.Batches, newBatch(epoch, in.Numbered+1, records))
	}
	in.Numbered += int64(len(records))
	return nil
}

// AddPage is Add for when every record of a page is sent. If they are all new, as in a backfill, it keeps the
// page as it came packed, which saves compressing it again.
func (in *Inbox) AddPage(epoch string, records []Record, page []byte) error {
	raw := rawSize(records)
	if raw <= mergeBytes || slices.ContainsFunc(records, func(r Record) bool { return r.Updated }) {
		return in.Add(epoch, records)
	}
	batch := Batch{Epoch: epoch, First: in.Numbered + 1, Count: len(records), Raw: raw, Records: page, SeenAt: records[0].SeenAt}
	in.Batches, in.Numbered = append(in.Batches, batch), batch.Last()
	return nil
}

// Buffer sets records aside until Flush, as the batch at that index of Buffered. Give the records oldest first.
func (in *Inbox) Buffer(index int, records []Record) {
	if len(records) > 0 {
		in.Buffered = slices.Insert(in.Buffered, min(index, len(in.Buffered)), newBatch("", 0, records))
	}
}

// Flush numbers and queues the buffered events, oldest first.
func (in *Inbox) Flush(epoch string) {
	for _, batch := range slices.Backward(in.Buffered) {
		batch.Epoch, batch.First = epoch, in.Numbered+1
		in.Batches, in.Numbered = append(in.Batches, batch), batch.Last()
	}
	in.Buffered = nil
}

// Next returns the oldest pending events, up to limit and as far as a skipped one. There must be some.
func (in *Inbox) Next(limit int) (Batch, error) {
	if len(in.Skips) > 0 {
		limit = min(limit, int(in.Skips[0]-in.Acked-1))
	}
	head := in.Batches[0]
	skip := int(in.Acked + 1 - head.First)
	if skip == 0 && head.Count <= limit {
		return head, nil
	}
	if in.head == nil {
		var err error
		if in.head, err = head.Unpack(); err != nil {
			return Batch{}, err
		}
	}
	return newBatch(head.Epoch, in.Acked+1, in.head[skip:][:min(limit, head.Count-skip)]), nil
}

// Find returns the number of an event that is pending or already acknowledged.
func (in *Inbox) Find(id string) (int64, error) {
	epoch, number, ok := ParseID(id)
	contains := func(b Batch) bool { return b.Epoch == epoch && b.First <= number && number <= b.Last() }
	if ok && (number <= in.Acked || slices.ContainsFunc(in.Batches, contains)) {
		return number, nil
	}
	return 0, fmt.Errorf("this watch has no event %q", id)
}

// Ack drops the events up to a number, and returns how many were pending.
func (in *Inbox) Ack(number int64) int {
	before := in.Pending()
	in.Acked, in.Skips = in.Skips.Past(max(in.Acked, number))
	for len(in.Batches) > 0 && in.Batches[0].Last() <= in.Acked {
		in.Batches, in.head = slices.Delete(in.Batches, 0, 1), nil
	}
	return before - in.Pending()
}

// Skip drops one event, and reports whether it was pending.
func (in *Inbox) Skip(number int64) bool {
	if number <= in.Acked || in.Skips.Has(number) {
		return false
	}
	in.Skips = in.Skips.With(number)
	in.Ack(in.Acked)
	return true
}

// Events iterates over the pending events that are numbered above after, a batch at a time.
func (in *Inbox) Events(watch string, after int64) iter.Seq2[[]spec.Event, error] {
	after = max(after, in.Acked)
	return func(yield func([]spec.Event, error) bool) {
		for _, batch := range in.Batches {
			if batch.Last() <= after {
				continue
			}
			events, err := batch.Events(watch, after)
			if len(in.Skips) > 0 {
				events = slices.DeleteFunc(events, in.skipped)
			}
			if (len(events) > 0 || err != nil) && !yield(events, err) {
				return
			}
		}
	}
}

func (in *Inbox) skipped(event spec.Event) bool {
	_, number, _ := ParseID(event.ID)
	return in.Skips.Has(number)
}

// Check returns an error if an inbox that was read from outside is damaged.
func (in *Inbox) Check() error {
	for _, batch := range slices.Concat(in.Batches, in.Buffered) {
		if records, err := UnpackRecords(batch.Records); err != nil || len(records) != batch.Count {
			return fmt.Errorf("the inbox does not contain the %d events that it lists", batch.Count)
		}
	}
	earliest := in.Acked + 2
	for _, number := range in.Skips {
		if number < earliest || number > in.Numbered {
			return fmt.Errorf("the inbox cannot have skipped event %d", number)
		}
		earliest = number + 1
	}
	reached := in.Acked
	for i, batch := range in.Batches {
		if batch.First > reached+1 || i > 0 && batch.First <= reached || batch.Last() <= reached {
			return fmt.Errorf("the inbox has a gap after event %d", reached)
		}
		reached = batch.Last()
	}
	if reached != in.Numbered {
		return fmt.Errorf("the inbox has a gap after event %d", reached)
	}
	return nil
}
