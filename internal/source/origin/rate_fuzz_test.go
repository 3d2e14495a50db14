package origin_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source/origin"
)

func FuzzParseRate(f *testing.F) {
	for _, seed := range []string{"10/s", " 0.5 / 5m ", "5000/d", "1/0s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rate, err := origin.ParseRate(text)
		if err != nil {
			return
		}
		require.Positive(t, rate.Count)
		require.Positive(t, rate.Per)
		again, err := origin.ParseRate(rate.String())
		require.NoError(t, err)
		require.Equal(t, rate, again)
	})
}
