package fetch

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"sync"
)

// TLS is one origin's private CA and client certificate. It serves one Client.
type TLS struct {
	// Methods are those that the client certificate may go with. None means only GET.
	Methods []string

	roots             *x509.CertPool // Nil means the system's.
	certFile, keyFile string

	mu          sync.Mutex
	pem         []byte // This is the text of the certificate and key in use.
	certificate []tls.Certificate
	route       *route
}

// LoadTLS reads PEM files. Either caFile, or certFile and keyFile, may be empty.
func LoadTLS(caFile, certFile, keyFile string) (*TLS, error) {
	t := &TLS{certFile: certFile, keyFile: keyFile}
	if caFile != "" {
		ca, err := readPEM(caFile)
		if err != nil {
			return nil, fmt.Errorf("ca: %w", err)
		}
		if t.roots, err = x509.SystemCertPool(); err != nil {
			return nil, fmt.Errorf("ca: the system's certificates: %w", err)
		}
		if !t.roots.AppendCertsFromPEM(ca) {
			return nil, fmt.Errorf("ca: %s holds no PEM certificate", caFile)
		}
	}
	if _, err := t.reload(); err != nil {
		return nil, err
	}
	return t, nil
}

func readPEM(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return toUTF8(data, "")
}

// reload compares contents, since a modification time can miss a quick change.
func (t *TLS) reload() (changed bool, err error) {
	if t.certFile == "" {
		return false, nil
	}
	cert, err := readPEM(t.certFile)
	if err != nil {
		return false, fmt.Errorf("cert: %w", err)
	}
	key, err := readPEM(t.keyFile)
	if err != nil {
		return false, fmt.Errorf("key: %w", err)
	}
	both := bytes.Join([][]byte{cert, key}, []byte{0})
	if bytes.Equal(both, t.pem) {
		return false, nil
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return false, fmt.Errorf("cert and key: %w", err)
	}
	t.pem, t.certificate = both, []tls.Certificate{pair}
	return true, nil
}

// current returns new transports once the certificate has changed: a connection that polling keeps
// alive would present the old one for ever. While only one of the two files is replaced, the last good pair is used.
func (t *TLS) current(build func(*tls.Config) *route) *route {
	t.mu.Lock()
	defer t.mu.Unlock()
	if changed, _ := t.reload(); changed || t.route == nil {
		t.route.close()
		t.route = build(&tls.Config{RootCAs: t.roots, Certificates: t.certificate})
	}
	return t.route
}

func (t *TLS) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.route.close()
}
