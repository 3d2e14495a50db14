package jq

import (
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/itchyny/gojq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	shared = "reduce range(60) as $i (0; [., .])"
	deep   = "reduce range(5000) as $i (0; [.])"
)

func limitHeap(t *testing.T) {
	LimitHeap()
	t.Cleanup(func() { heapLimited.Store(false) })
}

func TestAHostsHeapIsLeftAlone(t *testing.T) {
	var hosts []byte
	var before, after runtime.MemStats
	scope := NewScope(200, nil, "")
	query, err := gojq.Parse("meanwhile | [range(100)] | length")
	require.NoError(t, err)
	code, err := gojq.Compile(query, gojq.WithVariables(namesOf(variables)),
		gojq.WithFunction("meanwhile", 0, 0, func(any, []any) any {
			scope.guard.began, scope.guard.nextHeapCheck, scope.guard.baseline = time.Time{}, time.Time{}, 1
			hosts = make([]byte, 2*maxGrowthBytes)
			return nil
		}))
	require.NoError(t, err)
	compiled.Add("in a host", program{code: code})

	runtime.ReadMemStats(&before)
	_, err = scope.Value("in a host", nil)
	runtime.ReadMemStats(&after)

	require.NoError(t, err)
	assert.Equal(t, before.NumForcedGC, after.NumForcedGC)
	runtime.KeepAlive(hosts)
}

func TestGreedyExpressionsAreRefused(t *testing.T) {
	limitHeap(t)
	for source, want := range map[string]error{
		`[repeat("a" * 1000)]`:                      errMemory,
		`def f: [f]; f`:                             errMemory,
		`try (reduce range(60) as $i ("a"; . + .))`: errMemory,
		`"a" * 2e9`:                                 errValueSize,
		`{a: [2e9 * "a"]}`:                          errValueSize,
		`{a: "a"} | .a *= 2e9`:                      errValueSize,
		shared:                                      errValueSize,
		shared + " | tojson":                        errValueSize,
		shared + ` | "\(.)"`:                        errValueSize,
		shared + " | flatten":                       errValueSize,
		shared + " | error":                         errValueSize,
		deep:                                        errValueNesting,
		deep + " | @json":                           errValueNesting,
	} {
		t.Run(source, func(t *testing.T) {
			scope := NewScope(200, nil, "")
			defer scope.Close()
			_, err := scope.Value(source, nil)
			assert.ErrorIs(t, err, ErrLimit)
			assert.Equal(t, err, scope.Exceeded())
			if want != errMemory || err != ErrTime { // on a busy machine the time may run out first
				assert.Equal(t, want, err)
			}
		})
	}
}

func TestEachStepIsCheckedAfterASlowOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // on a fake clock
		g := guard{deadline: time.Now().Add(TimeLimit)}
		g.begin(time.Now())
		time.Sleep(2 * checkHeapEvery)
		for range stepsPerCheck {
			require.Nil(t, g.Done())
		}
		time.Sleep(TimeLimit)
		assert.NotNil(t, g.Done())
	})
}

func TestModestExpressionsPass(t *testing.T) {
	limitHeap(t)
	for _, source := range []string{
		`"a" * 1e8`,
		`reduce range(1000) as $i (0; [.])`,
		`reduce range(600) as $i (0; . + ("a" * 1e6 | utf8bytelength))`, // only garbage
	} {
		_, err := NewScope(200, nil, "").Value(source, nil)
		assert.NoError(t, err, source)
	}
}

func TestResultsAddUpOverAResponse(t *testing.T) {
	scope, input := NewScope(200, nil, ""), strings.Repeat("a", 1<<20)
	for range 255 {
		_, err := scope.Value("[.]", input)
		require.NoError(t, err)
	}
	_, err := scope.Value("[.]", input)
	assert.Equal(t, errResultsSize, err)
}

func TestAnExpressionIsNotBlamedForAnothersMemory(t *testing.T) {
	limitHeap(t)
	var others []byte
	runs, scope := 0, NewScope(200, nil, "")
	query, err := gojq.Parse("meanwhile | [range(100)] | length")
	require.NoError(t, err)
	code, err := gojq.Compile(query, gojq.WithVariables(namesOf(variables)),
		gojq.WithFunction("meanwhile", 0, 0, func(any, []any) any {
			scope.guard.began, scope.guard.nextHeapCheck = time.Time{}, time.Time{}
			runtime.GC()
			scope.guard.heapHasGrown()
			if runs++; runs == 1 {
				others = make([]byte, 2*maxGrowthBytes)
			}
			return nil
		}))
	require.NoError(t, err)
	compiled.Add("innocent", program{code: code})

	got, err := scope.Value("innocent", nil)

	require.NoError(t, err)
	assert.Equal(t, 100, got)
	assert.Equal(t, 2, runs)
	runtime.KeepAlive(others)
}

func TestCheckedBuiltinsGiveWhatThePlainOnesDo(t *testing.T) {
	input := map[string]any{"a": 3, "b": []any{1, []any{2}}}
	for _, source := range []string{
		`(1, 2) * (10, 100)`, `2 + .a * 4 * 5 - 1`, `"ab" * 2, 2 * "ab", "a" * 0, "a" * -1`, `{a: {b: 1}} * {a: {c: 2}}`,
		`.a *= (2, .a)`, `def f: 2; f * f`, `"\(.a * 2) \(.b)"`, `.b | flatten, flatten(1), tojson, tostring, @text`,
		`.a as $r | $r * 2`, `def tojson: 1; tojson`, `try ("a" * "b") catch .`, `.b[.a * 0]`,
	} {
		query, err := gojq.Parse("[" + source + "]")
		require.NoError(t, err)
		want, _ := query.Run(input).Next()
		got, err := NewScope(200, nil, "").Value("["+source+"]", input)
		require.NoError(t, err, source)
		assert.Equal(t, want, got, source)
	}
}

func TestBodiesAreWeighedBeforeTheyAreDecoded(t *testing.T) {
	for element, fits := range map[string]bool{
		`0`: false, `{}`: false, `[]`: false, `{"a":0}`: false, `"{{{{,,,,[[[["`: true,
		`{"id":1234567,"state":"open","updated":"2026-01-01T00:00:00Z"}`: true,
	} {
		body := "[" + strings.Repeat(element+",", (32<<20)/(len(element)+1)-1) + "0]"
		if _, err := Weigh([]byte(body)); fits {
			assert.NoError(t, err, element)
		} else {
			assert.ErrorContains(t, err, "over the limit of 512 MiB; ask the API for less", element)
		}
	}
}

func TestLargeBodiesWaitForEachOtherAndSmallOnesDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second, small := NewScope(200, nil, ""), NewScope(200, nil, ""), NewScope(200, nil, "")
		require.NoError(t, first.Reserve(maxDecodedBytes))
		admitted := make(chan error, 1)
		go func() { admitted <- second.Reserve(largeDecodedBytes) }()
		synctest.Wait()
		assert.Empty(t, admitted)
		assert.NoError(t, small.Reserve(largeDecodedBytes-1))

		first.Close()
		assert.NoError(t, <-admitted)
		second.Close()
		assert.Zero(t, reservedBytes.Load())
	})
}

func BenchmarkValue(b *testing.B) {
	body := map[string]any{"state": "done"}
	for _, source := range []string{".state", `.state == "done"`} {
		b.Run(source, func(b *testing.B) {
			for b.Loop() {
				scope := NewScope(200, nil, "")
				_, _ = scope.Value(source, body)
				scope.Close()
			}
		})
	}
}
