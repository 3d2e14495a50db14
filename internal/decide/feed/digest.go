package feed

import (
	"encoding/binary"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// Digest sums a page's items in buckets by key, 8 bytes to a bucket. One changed item changes one
// bucket wherever it sits in the page, so only that bucket's items need to go through history.
type Digest []byte

const (
	maxBuckets     = 64
	itemsPerBucket = 8
	allChanged     = ^uint64(0)
)

func bucketsFor(items int) int {
	return min(1<<bits.Len(uint(items/itemsPerBucket)), maxBuckets)
}

func digestOf(entries []entry, buckets int) Digest {
	digest := make(Digest, 8*buckets)
	for _, e := range entries {
		var id [16]byte
		binary.LittleEndian.PutUint64(id[:], e.Key^e.Alias)
		binary.LittleEndian.PutUint64(id[8:], e.Version)
		if e.Dropped {
			id[15] = 1 // above the version's bytes
		}
		sum := digest[8*bucketOf(e.Key, buckets):]
		binary.LittleEndian.PutUint64(sum, binary.LittleEndian.Uint64(sum)+xxhash.Sum64(id[:]))
	}
	return digest
}

func (d Digest) buckets() int { return len(d) / 8 }

func bucketOf(key uint64, buckets int) int { return int(key % uint64(buckets)) }

// changes returns a bit for each value of key%64 whose bucket differs from what entries give.
func (d Digest) changes(entries []entry) (changed uint64) {
	if d.buckets() == 0 {
		return allChanged
	}
	now := digestOf(entries, d.buckets())
	for bit := range maxBuckets {
		if at := 8 * (bit % d.buckets()); string(d[at:at+8]) != string(now[at:at+8]) {
			changed |= 1 << bit
		}
	}
	return changed
}

func isChanged(changed, key uint64) bool { return changed>>bucketOf(key, maxBuckets)&1 != 0 }
