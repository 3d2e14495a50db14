package sigv4

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
)

func TestAnS3RequestIsSignedAndKeepsItsQuery(t *testing.T) {
	none := filepath.Join(t.TempDir(), "none")
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": none, "AWS_SHARED_CREDENTIALS_FILE": none, "AWS_PROFILE": "",
		"AWS_ACCESS_KEY_ID": "AKID", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": "session-token",
	} {
		t.Setenv(name, value)
	}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Regexp(t, `^AWS4-HMAC-SHA256 Credential=AKID/\d{8}/eu-west-1/s3/aws4_request, .*x-amz-content-sha256`, r.Header.Get("Authorization"))
		assert.Equal(t, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", r.Header.Get("X-Amz-Content-Sha256"))
		assert.Equal(t, "/day%3D1/a%20b?a=x%3By&b=%2B%20", r.RequestURI)
		_, _ = fmt.Fprint(w, r.Header.Get("X-Amz-Security-Token"))
	}))
	defer api.Close()
	aws := credential.NewSigner([]string{api.URL}, Signer("s3", "eu-west-1"))
	aws.Methods = []string{http.MethodPost}
	client := fetch.New(fetch.Options{Credentials: map[string]*credential.Credential{"aws": aws}})

	got, failure := client.Do(t.Context(), source.Request{URL: api.URL + "/day=1/a%20b?b=%2B%20&a=x;y", Credential: "aws", Method: http.MethodPost, Body: []byte("abc")})
	require.Nil(t, failure)
	assert.Equal(t, "REDACTED", string(got.Body))
}

func TestTheConfigIsReloadedAndNoErrorIsKept(t *testing.T) {
	file := filepath.Join(t.TempDir(), "credentials")
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": file + ".none", "AWS_SHARED_CREDENTIALS_FILE": file, "AWS_PROFILE": "mine",
		"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "",
	} {
		t.Setenv(name, value)
	}
	configs, start := &loader{region: "eu-west-1"}, time.Now()
	_, err := configs.load(t.Context(), start)
	require.Error(t, err)
	for _, step := range []struct {
		after         time.Duration
		written, want string
	}{{0, "A", "A"}, {time.Second, "B", "A"}, {time.Minute, "B", "B"}} {
		require.NoError(t, os.WriteFile(file, []byte("[mine]\naws_secret_access_key = s\naws_access_key_id = "+step.written), 0o600))
		loaded, err := configs.load(t.Context(), start.Add(step.after))
		require.NoError(t, err)
		keys, err := loaded.Credentials.Retrieve(t.Context())
		require.NoError(t, err)
		assert.Equal(t, step.want, keys.AccessKeyID)
	}
}
