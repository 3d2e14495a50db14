package feed

import (
	"encoding/binary"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// Digest sorts a page's items into buckets by key, and has an 8-byte hash of each bucket. An item that changes
// affects one bucket wherever it sits in the page, so only that bucket's items need to go through history.
type Digest []byte

const (
	maxBuckets     = 64
	itemsPerBucket = 8
	allChanged     = ^uint64(0)
)

func bucketsFor(items int) int {
	return min(1<<bits.Len(uint(items/itemsPerBucket)), maxBuckets)
}

func digestOf(items []item, buckets int) Digest {
	digest := make(Digest, 8*buckets)
	for _, it := range items {
		var id [16]byte
		binary.LittleEndian.PutUint64(id[:], it.key^it.alias)
		binary.LittleEndian.PutUint64(id[8:], it.version)
		if it.dropped {
			id[15] = 1 // the version does not reach this byte
		}
		sum := digest[8*bucketOf(it.key, buckets):]
		binary.LittleEndian.PutUint64(sum, binary.LittleEndian.Uint64(sum)+xxhash.Sum64(id[:]))
	}
	return digest
}

func bucketOf(key uint64, buckets int) int { return int(key % uint64(buckets)) }

// changes returns a bit for each value of key%64 whose bucket is different for these items.
func (d Digest) changes(items []item) (changed uint64) {
	buckets := len(d) / 8
	if buckets == 0 {
		return allChanged
	}
	now := digestOf(items, buckets)
	for bit := range maxBuckets {
		if at := 8 * (bit % buckets); string(d[at:at+8]) != string(now[at:at+8]) {
			changed |= 1 << bit
		}
	}
	return changed
}

func isChanged(changed, key uint64) bool { return changed>>bucketOf(key, maxBuckets)&1 != 0 }
