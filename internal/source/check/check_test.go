//go:build unix

package check

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

func do(t *testing.T, check Check, limit time.Duration) (source.Response, *source.Error) {
	return Source{"it": check}.Do(t.Context(), source.Request{URL: "check:it", Body: []byte(`"$(x)"`), Timeout: limit})
}

func script(line string) Check { return Command([]string{"sh", "-c", line}) }

func failing(err error) Check {
	return Func(func(context.Context, []byte) ([]byte, error) { return []byte("{}"), err })
}

func TestACommandGetsItsArgsAsTextAndGivesTheBody(t *testing.T) {
	got, err := do(t, script(`printf '\357\273\277'; cat; echo noise >&2`), time.Minute)
	require.Nil(t, err)
	assert.Equal(t, "\"$(x)\"\n", string(got.Body))

	got, err = do(t, Command([]string{"echo", "$HOME", "*"}), time.Minute)
	require.Nil(t, err)
	assert.Equal(t, "$HOME *\n", string(got.Body), "there is no shell")
}

func TestOutputThatAChildWritesAfterTheCommandExitsIsPartOfTheBody(t *testing.T) {
	got, err := do(t, script(`echo 1; (sleep 1.5; echo 2) &`), time.Minute)
	require.Nil(t, err)
	assert.Equal(t, "1\n2\n", string(got.Body))
}

func TestAChildThatKeepsOnlyStandardErrorOpenDoesNotFailTheCommand(t *testing.T) {
	got, err := do(t, script(`echo 1; sleep 3 >/dev/null &`), time.Minute)
	require.Nil(t, err)
	assert.Equal(t, "1\n", string(got.Body))
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		check   Check
		kind    source.Kind
		message string
	}{
		{script("echo '{}'; echo down: https://me:pw@db/x?key=1 >&2; exit 1"), source.Network, "command sh failed: exit status 1: down: https://db/x"},
		{script("echo '{}'; kill -9 $$"), source.Network, "signal: killed"},
		{script("echo no such stack >&2; exit 65"), source.CheckFailed, "exit status 65: no such stack"},
		{Command([]string{"./no-such-program"}), source.CheckFailed, "cannot be run"},
		{Command([]string{"no-such-program"}), source.CheckFailed, "cannot be run"},
		{script("trap '' PIPE; while :; do head -c 1000000 /dev/zero; done"), source.BodyTooLarge, "32 MiB"},
		{failing(errors.New("throttled")), source.Network, "throttled"},
		{failing(fmt.Errorf("%w: no such stack", ErrFatal)), source.CheckFailed, "no such stack"},
		{Func(func(context.Context, []byte) ([]byte, error) { panic("oh") }), source.Network, "panicked: oh"},
		{Func(func(context.Context, []byte) ([]byte, error) { return make([]byte, maxOutputBytes+1), nil }), source.BodyTooLarge, "32 MiB"},
	} {
		_, err := do(t, c.check, time.Minute)
		require.NotNil(t, err, c.message)
		assert.Equal(t, c.kind, err.Kind, c.message)
		assert.Contains(t, err.Message, c.message)
	}
}

func TestACheckThatHangsIsGivenUp(t *testing.T) {
	deaf := Func(func(context.Context, []byte) ([]byte, error) {
		<-t.Context().Done()
		return nil, nil
	})
	for _, check := range []Check{script("echo '{}'; sleep 600"), script("echo '{}'; sleep 600 &"), deaf} {
		_, err := do(t, check, 50*time.Millisecond)
		require.NotNil(t, err)
		assert.Equal(t, source.Network, err.Kind)
		assert.Contains(t, err.Message, "did not finish within 50ms")
	}
}

func TestOnlyAListedNameIsRun(t *testing.T) {
	_, err := Source{"stack": script("true")}.Do(t.Context(), source.Request{URL: "check:true"})
	assert.Equal(t, &source.Error{Kind: source.Refused, Message: `the worker's config has no check "true"`}, err)
}
