package activities

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

func TestOriginAndOAuth2FaultsNameTheField(t *testing.T) {
	const a, o = "origins:\n  'https://a.test': ", "credentials:\n  o: {origins: ['https://a.test'], oauth2: "
	for text, want := range map[string]string{
		a + "{rate: fast}":                           "a.test.rate",
		a + "{burst: 2}":                             "needs rate",
		a + "{breaker: {failures: -1}}":              "breaker.failures",
		a + "{tls: {cert: c.pem}}":                   "both cert and key",
		a + "{}\n  'https://A.test:443/': {}":        "listed twice",
		"origins: {'https://a.test/v1': {}}":         `write "https://a.test"`,
		"origins: {'http://a.test': {tls: {ca: c}}}": "https://",
		o + "{client_id: c, env: S}}":                "oauth2.token_url",
		o + "{token_url: 'https://a.test', env: S}}": "oauth2.client_id",
	} {
		_, err := parseConfig([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

func clientPEM(t *testing.T, name string) []byte {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
}

func TestPrivateCAAndARotatedClientCertificate(t *testing.T) {
	api := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte(r.TLS.PeerCertificates[0].Subject.CommonName))
	}))
	api.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	api.StartTLS()
	defer api.Close()
	folder := t.TempDir()
	write := func(name string, data []byte) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	write("config.yaml", fmt.Appendf(nil, "origins: {%q: {tls: {ca: ca.pem, cert: me.pem, key: me.pem}}}", api.URL))
	_, err := LoadConfig(filepath.Join(folder, "config.yaml"))
	require.ErrorContains(t, err, "ca.pem")

	write("ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw}))
	write("me.pem", clientPEM(t, "first"))
	config, err := LoadConfig(filepath.Join(folder, "config.yaml"))
	require.NoError(t, err)
	client, err := config.client(nil)
	require.NoError(t, err)
	defer client.Close()
	seenAs := func() string {
		got, failure := client.Do(t.Context(), source.Request{URL: api.URL})
		require.Nil(t, failure)
		return string(got.Body)
	}
	assert.Equal(t, "first", seenAs())
	write("me.pem", nil)
	assert.Equal(t, "first", seenAs())
	write("me.pem", clientPEM(t, "second"))
	assert.Equal(t, "second", seenAs())

	_, failure := client.Do(t.Context(), source.Request{URL: api.URL, Method: http.MethodPost})
	require.NotNil(t, failure, "a connection that is kept alive still presents the certificate")
	assert.Contains(t, failure.Message, "methods")
}
