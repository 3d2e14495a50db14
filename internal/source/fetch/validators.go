package fetch

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

func (c *chain) validatorsOf(h hop, reply *http.Response) weburl.Validators {
	if c.method() != http.MethodGet {
		return weburl.Validators{}
	}
	etag, lastModified := reliableValidators(reply.Header)
	return weburl.NewValidators(h.url, c.unlessSecret(etag), c.unlessSecret(lastModified))
}

// reliableValidators leaves out validators that would stay the same if the resource changed again within
// the same second (RFC 9110, 8.8.2.2). Only the server's own Date can show that the second is over.
func reliableValidators(header http.Header) (etag, lastModified string) {
	etag, lastModified = header.Get("Etag"), header.Get("Last-Modified")
	modified, err := http.ParseTime(lastModified)
	if err != nil {
		return etag, ""
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil && sent.Sub(modified) >= time.Second {
		return etag, lastModified
	}
	// The ETag that nginx gives a file holds only that second and the file's size.
	if strings.Contains(etag, fmt.Sprintf(`"%x-`, modified.Unix())) {
		return "", ""
	}
	return etag, ""
}

// unlessSecret drops a validator that echoes the secret: validators are stored in history.
func (c *chain) unlessSecret(validator string) string {
	if c.token.RedactString(validator) != validator {
		return ""
	}
	return validator
}
