package feed

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
)

func verdictOf(t *testing.T, l ledger.Ledger, it item, page int) verdict {
	decisions, err := admit(l, []item{it}, deduper{spec: new(parse(t, list)), now: noon, page: page}, filter{})
	require.NoError(t, err)
	return decisions[0].verdict
}

func repack(t *testing.T, l *ledger.Memory) {
	var err error
	*l, err = ledger.Unpack(l.Pack())
	require.NoError(t, err)
}

func TestVerdictsSurvivePacking(t *testing.T) {
	var l ledger.Memory
	for i, row := range []struct {
		identity
		dropped, pushed bool
		want            verdict
	}{
		{identity{1, 1}, false, false, newKey},
		{identity{1, 1}, false, false, duplicate},
		{identity{1, 2}, false, false, newVersion},
		{identity{1, 1}, false, false, newVersion},
		{identity{2, 1}, true, false, unselected},
		{identity{2, 1}, true, false, duplicate},
		{identity{2, 1}, false, false, newKey},
		{identity{2, 2}, true, false, unselected},
		{identity{2, 3}, false, false, newVersion},
		{identity{1 << 63, 1<<40 - 1}, false, true, newKey},
		{identity{1 << 63, 1<<40 - 1}, false, true, duplicate},
		{identity{1 << 63, 1<<40 - 1}, false, false, confirmed},
		{identity{1 << 63, 1<<40 - 1}, false, false, duplicate},
	} {
		page := i
		if row.pushed {
			page = ledger.Pushed
		}
		assert.Equal(t, row.want, verdictOf(t, &l, item{identity: row.identity, dropped: row.dropped}, page), "row %d", i)
		repack(t, &l)
	}
	_, err := ledger.Unpack(l.Pack()[:20])
	assert.Error(t, err)
}

func TestOnlyTheFirstItemInheritsAnEntryOfRelease1(t *testing.T) {
	var l ledger.Memory
	old, recent := identity{1, 7}, identity{2, 7}
	verdictOf(t, &l, item{identity: old, v1: true}, 0)
	verdictOf(t, &l, item{identity: recent}, 0)
	repack(t, &l)
	for i, row := range []struct {
		now, former identity
		want        verdict
	}{
		{identity{3, 0}, identity{1, 8}, newKey},
		{identity{4, 9}, old, duplicate},
		{identity{5, 9}, old, newKey},
		{identity{6, 0}, recent, newKey},
	} {
		assert.Equal(t, row.want, verdictOf(t, &l, item{identity: row.now, former: &row.former}, 0), "row %d", i)
	}
}

func TestAnItemIsKnownByEitherOfItsKeys(t *testing.T) {
	var l ledger.Memory
	assert.Equal(t, newKey, verdictOf(t, &l, item{identity: identity{1, 1}, alias: 11}, 0))
	assert.Equal(t, duplicate, verdictOf(t, &l, item{identity: identity{11, 1}}, 0))
	assert.Equal(t, newKey, verdictOf(t, &l, item{identity: identity{12, 2}}, 0))
	assert.Equal(t, duplicate, verdictOf(t, &l, item{identity: identity{1, 2}, alias: 12}, 0))
	assert.Equal(t, newVersion, verdictOf(t, &l, item{identity: identity{1, 3}, alias: 13}, 0))
}
