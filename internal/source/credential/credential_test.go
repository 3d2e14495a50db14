package credential

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFileIsReadAsSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	secret := File(path)
	for saved, want := range map[string]string{"one\n": "one", "\ufefftwo\r\n": "two", "\xff\xfeh\x00i\x00\n\x00": "hi"} {
		require.NoError(t, os.WriteFile(path, []byte(saved), 0o600))
		got, err := secret.Read(t.Context(), "")
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	_, err := secret.Read(t.Context(), "")
	assert.Equal(t, &Error{Message: "file " + path + " is empty", Outage: true}, err)
}

func TestErrorsNameTheSourceAndNotTheValue(t *testing.T) {
	t.Setenv("BLANK", " \n")
	t.Setenv("LINES", "hunter2\nmore")
	t.Setenv("LONG", strings.Repeat("hunter2", 10_000))
	for _, c := range []struct {
		secret Secret
		want   string
		outage bool
	}{
		{Env("POLLKEEPER_UNSET"), "POLLKEEPER_UNSET is not set", false},
		{Env("BLANK"), "BLANK is empty", false},
		{Env("LINES"), "LINES holds a line break", false},
		{Env("LONG"), "64 KiB", false},
		{File(filepath.Join(t.TempDir(), "gone")), "gone: no such file", false},
		{Command([]string{"sh", "-c", "echo hunter2; echo hunter2 >&2; exit 3"}), "command sh failed: exit status 3", false},
		{&command{argv: []string{"sleep", "60"}, timeout: time.Millisecond}, "did not finish within 1ms", true},
		{Func(func(context.Context) (string, error) { return "", errors.New("hunter2") }), "function", true},
	} {
		_, err := c.secret.Read(t.Context(), "")
		var failure *Error
		require.ErrorAs(t, err, &failure)
		assert.Contains(t, failure.Message, c.want)
		assert.NotContains(t, failure.Message, "hunter2")
		assert.Equal(t, c.outage, failure.Outage, c.want)
	}
}

func TestCommandRunsOnceUntilItsOutputIsRejected(t *testing.T) {
	secret := Command([]string{"sh", "-c", `printf x >> "$0"; cat "$0"`, filepath.Join(t.TempDir(), "runs")})
	for _, step := range []struct{ rejected, want string }{{"", "x"}, {"x", "xx"}} {
		var readers sync.WaitGroup
		for range 20 {
			readers.Go(func() {
				got, err := secret.Read(t.Context(), step.rejected)
				assert.NoError(t, err)
				assert.Equal(t, step.want, got)
			})
		}
		readers.Wait()
	}
}

func TestOnlyTheEndOfStandardErrorIsLoggedWithoutKnownSecrets(t *testing.T) {
	assert.Equal(t, "+ echo REDACTED", loggable("+ echo hunter22\n", "", "hunter22\n"))
	said := loggable(strings.Repeat("é", maxLoggedBytes) + "why")
	assert.Equal(t, strings.Repeat("é", maxLoggedBytes/2-2)+"why", said)
}

func TestRedactFindsASecretInJSONThatAGatewayHasQuoted(t *testing.T) {
	quoted := func(secret string) string {
		encoded, err := json.Marshal(`{"error": "bad key", "key": "` + secret + `"}`)
		require.NoError(t, err)
		return string(encoded)
	}
	for secret, echoed := range map[string]string{"s3cr/et+key": `s3cr\/et\u002Bkey`, `/s3cret"`: `\/s3cret\"`, `s3\cret`: `s3\\cret`} {
		assert.Equal(t, quoted("REDACTED"), Bearer()(secret).RedactString(quoted(echoed)))
	}
}

func TestRedact(t *testing.T) {
	const secret = `s3/c+r "é<t=`
	token := Basic("bot")(secret)
	inJSON, err := json.Marshal(secret)
	require.NoError(t, err)
	for _, echoed := range []string{
		secret, url.QueryEscape(secret), url.PathEscape(secret), url.QueryEscape(url.PathEscape(secret)),
		strings.ToLower(url.QueryEscape(secret)), string(inJSON[1 : len(inJSON)-1]), `s3\/c\u002Br \"\u00e9<t=`,
		strings.TrimRight(strings.TrimPrefix(token.Value, "Basic "), "="),
	} {
		assert.Equal(t, "[REDACTED]", string(token.Redact([]byte("["+echoed+"]"))), echoed)
		assert.Equal(t, "[REDACTED]", token.RedactString("["+echoed+"]"), echoed)
	}
	assert.Equal(t, "short", Bearer()("short").RedactString("short"))
}
