package activities

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
	"github.com/pollkeeper/pollkeeper/internal/source/origin"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Origin is how a worker treats an origin. All its polls share the rate and the breaker.
type Origin struct {
	// Rate is the most requests in a period, such as "10/s", "100/m" or "5000/h".
	// They are spread evenly, first come, first served. The default is no limit.
	Rate string `json:"rate,omitempty"`
	// Burst is how many requests may go at once after a quiet time. The default is 1.
	Burst int `json:"burst,omitempty"`
	// Breaker, if set, holds requests back while the origin is failing.
	Breaker *Breaker `json:"breaker,omitempty"`
	// Shared makes the rate, the breaker and the server's pacing hold across all workers that use the same store.
	// While the store is down, no request goes to the origin. Without it, each worker keeps its own.
	Shared bool `json:"shared,omitempty"`
	// TLS sets a private CA or a client certificate.
	TLS TLS `json:"tls,omitzero"`
}

// Breaker is a circuit breaker. Any answer closes it.
type Breaker struct {
	// Failures is how many retryable failures in a row open it. The default is 5.
	Failures int `json:"failures,omitempty"`
	// Recovery is the time between probes while it is open. The default is 30s.
	Recovery spec.Duration `json:"recovery,omitempty"`
}

// TLS names PEM files, which must be readable when the worker starts.
type TLS struct {
	// CA holds certificates to trust for this origin, besides the system's.
	CA string `json:"ca,omitempty"`
	// Cert is a client certificate. It can be replaced while the worker runs.
	Cert string `json:"cert,omitempty"`
	// Key is the certificate's private key, with no passphrase.
	Key string `json:"key,omitempty"`
	// Methods are the only ones that the client certificate is used with, such as [GET, POST]. The default is GET.
	Methods *[]string `json:"methods,omitempty"`
}

// methods unwraps a field that is a pointer so that TLS and Origin can be compared with ==.
func (t TLS) methods() []string {
	if t.Methods == nil {
		return nil
	}
	return *t.Methods
}

const (
	defaultBreakerFailures = 5
	defaultBreakerRecovery = 30 * time.Second
)

// gateLimits returns the limits for a worker's gate. Db is nil without a store. Validate cannot ask for one,
// because the built-in engine adds its own to a config that is already loaded.
func (c Config) gateLimits(db *database.DB) (map[string]origin.Limits, error) {
	for _, key := range slices.Sorted(maps.Keys(c.Origins)) {
		if c.Origins[key].Shared && db == nil {
			return nil, document.Errorf("origins."+key+".shared", "needs a store; set store.postgres or store.sqlite, the same for each worker")
		}
	}
	return c.limits()
}

// limits checks the origins, and returns their limits by normalised origin. It reads no file.
func (c Config) limits() (map[string]origin.Limits, error) {
	limits := make(map[string]origin.Limits, len(c.Origins))
	for _, key := range slices.Sorted(maps.Keys(c.Origins)) {
		name, err := c.polledOrigin(key)
		if err != nil {
			return nil, document.Errorf("origins", "%v", err)
		}
		path, o := "origins."+key, c.Origins[key]
		if _, twice := limits[name]; twice {
			return nil, document.Errorf(path, "%s is listed twice", name)
		}
		if limits[name], err = o.limits(path); err != nil {
			return nil, err
		}
		if err := checkMethods(path+".tls.methods", o.TLS.methods()); err != nil {
			return nil, err
		}
		switch {
		case o.TLS == TLS{}:
		case !strings.HasPrefix(name, "https:") && !strings.HasPrefix(name, "grpcs:"):
			return nil, document.Errorf(path+".tls", "needs an origin that starts with https:// or grpcs://")
		case (o.TLS.Cert == "") != (o.TLS.Key == ""):
			return nil, document.Errorf(path+".tls", "set both cert and key; they may name the same file")
		case o.TLS.Methods != nil && o.TLS.Cert == "":
			return nil, document.Errorf(path+".tls.methods", "needs cert and key")
		case o.TLS.Methods != nil && weburl.IsCheck(name):
			return nil, document.Errorf(path+".tls.methods", "is for HTTP; a grpcs URL only asks the health service")
		case c.Transport != nil && !weburl.IsCheck(name):
			return nil, document.Errorf(path+".tls", "cannot apply to your own Transport; set TLS there")
		}
	}
	return limits, nil
}

func (o Origin) limits(path string) (limits origin.Limits, err error) {
	limits.Shared = o.Shared
	if o.Rate != "" {
		if limits.Rate, err = origin.ParseRate(o.Rate); err != nil {
			return limits, document.Errorf(path+".rate", "%v", err)
		}
	}
	switch limits.Burst = o.Burst; {
	case o.Burst < 0:
		return limits, document.Errorf(path+".burst", "must be at least 1")
	case o.Burst > 0 && o.Rate == "":
		return limits, document.Errorf(path+".burst", "needs rate")
	case o.Breaker == nil:
		return limits, nil
	case o.Breaker.Failures < 0:
		return limits, document.Errorf(path+".breaker.failures", "must be at least 1")
	case o.Breaker.Recovery < 0:
		return limits, document.Errorf(path+".breaker.recovery", "must be above 0")
	}
	limits.Failures = cmp.Or(o.Breaker.Failures, defaultBreakerFailures)
	limits.Recovery = cmp.Or(o.Breaker.Recovery.Std(), defaultBreakerRecovery)
	return limits, nil
}

// loadTLS reads the origins' files.
func (c Config) loadTLS() (map[string]*fetch.TLS, error) {
	loaded := map[string]*fetch.TLS{}
	for _, key := range slices.Sorted(maps.Keys(c.Origins)) {
		files := c.Origins[key].TLS
		if files == (TLS{}) {
			continue
		}
		name, err := c.polledOrigin(key)
		if err != nil {
			return nil, document.Errorf("origins", "%v", err)
		}
		if loaded[name], err = fetch.LoadTLS(files.CA, files.Cert, files.Key); err != nil {
			return nil, document.Errorf("origins."+key+".tls", "%v", err)
		}
		loaded[name].Methods = files.methods()
	}
	return loaded, nil
}

// polledOrigin is bareOrigin for a key of Origins, which may also be a port, all files, or a named check.
func (c Config) polledOrigin(key string) (string, error) {
	if name, isNamed := strings.CutPrefix(key, weburl.CheckPrefix); isNamed {
		if _, found := c.Checks[name]; !found {
			return "", fmt.Errorf("checks has no %q", name)
		}
		return key, nil
	}
	return bare(key, weburl.AddressOrigin)
}

// bareOrigin normalises an origin. It refuses a path, which would seem to narrow the origin but would not.
// Its errors do not quote the entry, which may hold a password.
func bareOrigin(entry string) (string, error) { return bare(entry, weburl.Origin) }

func bare(entry string, originOf func(string) (string, error)) (string, error) {
	origin, err := originOf(entry)
	if err != nil {
		return "", err
	}
	if strings.Contains(origin, "*") {
		return "", errors.New("an origin takes no wildcard; list each host")
	}
	if u, err := url.Parse(entry); err != nil || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return "", fmt.Errorf("an origin has no user, path or query; write %q", origin)
	}
	return origin, nil
}
