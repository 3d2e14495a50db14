package inbox

import (
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/packed"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Record is an event without its ID. The item is never parsed here. A deletion is an update that has no item.
type Record struct {
	Key, Item []byte
	Updated   bool
	SeenAt    int64 // Unix milliseconds
}

// Deletion returns the record that says a key is deleted.
func Deletion(key string, now time.Time) Record {
	return Record{Key: []byte(key), Updated: true, SeenAt: now.UnixMilli()}
}

// PackRecords returns records in their stored format.
func PackRecords(records []Record) []byte {
	data := make([]byte, 0, rawSize(records)+8*len(records))
	var previous int64
	for _, record := range records {
		head := (record.SeenAt - previous) << 1
		if record.Updated {
			head |= 1
		}
		data = packed.AppendBytes(packed.AppendBytes(binary.AppendVarint(data, head), record.Key), record.Item)
		previous = record.SeenAt
	}
	return packed.Compress(data)
}

// UnpackRecords reads what PackRecords wrote.
func UnpackRecords(frame []byte) ([]Record, error) {
	var records []Record
	var seenAt int64
	r := packed.Open(frame)
	for r.More() {
		head := r.Int()
		seenAt += head >> 1
		records = append(records, Record{Updated: head&1 != 0, SeenAt: seenAt, Key: r.Bytes(), Item: r.Bytes()})
	}
	return records, r.Err()
}

func rawSize(records []Record) (size int) {
	for _, record := range records {
		size += len(record.Key) + len(record.Item)
	}
	return size
}

// Batch is a series of events with consecutive numbers.
type Batch struct {
	Epoch   string `json:"epoch,omitempty"` // identifies the workflow run that numbered them
	First   int64  `json:"first,omitempty"`
	Count   int    `json:"count"`
	Raw     int    `json:"raw"` // the size of the keys and items before compression
	Records []byte `json:"records"`
	SeenAt  int64  `json:"seen_at,omitempty"` // is added to each record's SeenAt, so that a page can be kept as it came packed
	// Row, unless it is 0, says that a store has put the records of this buffered batch in that row, and left Records empty.
	Row int64 `json:"row,omitempty"`
}

// Unpack returns the batch's records.
func (b Batch) Unpack() ([]Record, error) {
	records, err := UnpackRecords(b.Records)
	for i := range records {
		records[i].SeenAt += b.SeenAt
	}
	return records, err
}

func newBatch(epoch string, first int64, records []Record) Batch {
	return Batch{Epoch: epoch, First: first, Count: len(records), Raw: rawSize(records), Records: PackRecords(records)}
}

// Last returns the number of the batch's last event.
func (b Batch) Last() int64 { return b.First + int64(b.Count) - 1 }

// Events returns the batch's events that are numbered above after.
func (b Batch) Events(watch string, after int64) ([]spec.Event, error) {
	records, err := b.Unpack()
	events := make([]spec.Event, 0, len(records))
	for i, record := range records {
		number, change := b.First+int64(i), spec.ChangeNew
		if record.Updated && len(record.Item) == 0 {
			change, record.Item = spec.ChangeDeleted, []byte("null")
		} else if record.Updated {
			change = spec.ChangeUpdated
		}
		if number > after {
			events = append(events, spec.Event{
				ID: b.Epoch + "-" + strconv.FormatInt(number, 10), Watch: watch, Key: string(record.Key),
				Change: change, SeenAt: time.UnixMilli(record.SeenAt).UTC(), Item: record.Item,
			})
		}
	}
	return events, err
}

// ParseID splits an event's ID. Numbers rise by one through a watch's runs, and start again after --fresh.
func ParseID(id string) (epoch string, number int64, ok bool) {
	epoch, digits, _ := strings.Cut(id, "-")
	number, err := strconv.ParseInt(digits, 10, 64)
	return epoch, number, err == nil && number > 0 && epoch != ""
}
