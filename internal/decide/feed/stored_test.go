package feed

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
	"github.com/pollkeeper/pollkeeper/internal/store/database/dbtest"
	"github.com/pollkeeper/pollkeeper/internal/store/keys"
	"github.com/pollkeeper/pollkeeper/spec"
)

// newStoredLedger, while it is set, gives each new rig a ledger in a database.
var newStoredLedger func() ledger.Ledger

// TestTheRulesHoldInEachDatabase runs the listed tests again, with a ledger in each database.
func TestTheRulesHoldInEachDatabase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, connect func() *database.DB) {
		defer func() { newStoredLedger = nil }()
		for _, test := range []func(*testing.T){
			TestMoreWithNoNextPageIsWarnedOf, TestADeadEndFailsThePollUntilOneIsComplete, TestAWatchFromNowStopsLearningAtADeadEnd,
			TestAWalkThatFindsNothingIsSuspended, TestAWatchFromNowStopsLearningAtASuspendedWalk,
			TestWhatEachPollSends, TestADocumentIsSentWhenItsValueChanges, TestSince, TestWatermark, TestARefusedPositionRestartsOnce,
			TestAKeyIsKeptWhileListedAndForTheWindowAfter, TestARestartedWalkStillGoesOutOldestFirst,
			TestStartingFromNowSendsWhatCameDuringALongFirstWalk, TestACounterInUpdatedOrdersTheVersionsOfAKey,
			TestStartSkipsOnlyItemsThatAreKnownToBeOld, TestEntriesThatShareALinkAreSentOnceEach, TestALoneEntryIsKeyedByItsLink,
			TestARedirectsTargetChangesNoKeyOrVersion, TestPushesAndPollsLeaveTheLatestVersionLast,
			TestAPushThatNoTimeOrdersIsListedAgainThoughTheWatermarkHasPassedIt, TestWhichPollsAreQuiet, TestWarningsOfKeysAndOrder,
			TestTheWatermarkWaitsForAWalkThatFindsNoSkippedRow, TestRowsThatKeepShiftingAreWarnedOf, TestASkippedRowIsNewThoughItWasCreatedLongAgo,
			TestWhenAKeyIsDeleted, TestManyKeysThatVanishAtOnceAreNotBelieved, TestOnceConfirmsDeletionsWithASecondWalk,
			TestTheShareIsOfTheKeysThatWereSentBeforeAnyVanished,
			TestAKeyIsNotDeletedByAWalkThatBeganBeforeItsPush, TestAWalkThatWasSuspendedDeletesNothing, TestAFeedMovesToAnotherLedger,
			TestWhatABodySends, TestAPollWalksOneWindowAtATimeUpToNow, TestExpandedItemsGoOutInOrderAndAreFetchedOnce,
			TestAnItemThatSelectDropsOnceFetchedIsNotFetchedAgainNorDeleted, TestNothingIsMissedOrRepeated,
			TestANewURLKeepsTheKeysTheEventsAndTheWatermark, TestANewURLInMidWalkLosesNoItemAndDeletesNone,
			TestADeletionHasItsKeyAndANullItem, TestAResumePositionLagsWhenRowsAreSaidToShift, TestTimesOfItemsAreComparedByTheServersClock,
			TestAWalkGoesPastOneCopyOfAPageButNotTwo,
		} {
			name := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
			require.NoError(t, connect().Write(t.Context(), func(tx *database.Tx) error {
				newStoredLedger = func() ledger.Ledger {
					lastWatch++
					return keys.New(tx, lastWatch, new(keys.Totals))
				}
				t.Run(name[strings.LastIndex(name, ".")+1:], test)
				return nil
			}))
		}
	})
}

var lastWatch int64

func TestAFeedMovesToAnotherLedger(t *testing.T) {
	r := newRig(t, list+cursors+"version: .v")
	r.Keys, r.spec.Store = nil, false
	r.pages("a b >1|c d")
	assert.Equal(t, "+a +b +c +d", r.sent())

	before := HashSpec(&r.spec)
	r.spec = parse(t, deletions)
	require.NoError(t, r.MoveTo(cmp.Or[ledger.Ledger](newRig(t, "").Keys, new(ledger.Memory))))
	require.NoError(t, r.Adapt(before, &r.spec, SameURL))
	for _, poll := range [][2]string{{"a b=2 >1|c", "~b"}, {"a b=2 >1|c", ""}, {"a b=2", ""}, {"a b=2", "-c"}} {
		r.pages(poll[0])
		assert.Equal(t, poll[1], r.sent(), "d was never listed after the move, so it is not deleted")
	}
}

func TestAWatchCannotLeaveItsStore(t *testing.T) {
	stored, plain := parse(t, list+"store: true"), parse(t, list)
	require.NoError(t, CheckChange(&plain, &stored, SameURL))
	require.ErrorContains(t, CheckChange(&stored, &plain, SameURL), "--fresh")

	checkpoint := StoreCheckpoint(&stored, "abc", Queue{}, SameURL)
	assert.Equal(t, "abc", StoreOf(checkpoint))
	assert.Empty(t, StoreOf(new(Feed).Checkpoint(&plain)))
	_, err := Restore(checkpoint, &stored, "", SameURL)
	require.NoError(t, err)
	_, err = Restore(checkpoint, &plain, "", SameURL)
	require.ErrorContains(t, err, "keep store: true")
	_, err = Restore(checkpoint, new(parse(t, list+"store: true\nkey: .name")), "", SameURL)
	require.ErrorContains(t, err, "key: changing it")
}

func TestAStoreLiftsTheLimitThatItsMessageNames(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	noise := make([]byte, 600<<10)
	_, _ = random.Read(noise)
	body := fmt.Sprintf(`{"items": [{"id": 1, "v": "%x"}]}`, noise)

	step := newRig(t, list).serve(body)
	require.Equal(t, spec.ReasonTooLarge, step.Ending.Reason)
	assert.Contains(t, step.Ending.Cause, "store: true")
	r := newRig(t, list+"store: true")
	assert.Nil(t, r.serve(body).Ending)
	assert.Equal(t, "+1", r.sent())
}
