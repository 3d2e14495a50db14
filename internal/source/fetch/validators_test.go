package fetch

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReliableValidators(t *testing.T) {
	const (
		before, modified, after = "Fri, 15 Jan 2027 07:59:59 GMT", "Fri, 15 Jan 2027 08:00:00 GMT", "Fri, 15 Jan 2027 08:00:01 GMT"
		hash, nginx             = `"9f86d081"`, `W/"6b49d200-7"`
	)
	for name, tc := range map[string]struct{ date, etag, lastModified, wantETag, wantLastModified string }{
		"a second later":           {after, hash, modified, hash, modified},
		"the same second":          {modified, hash, modified, hash, ""},
		"modified in the future":   {before, hash, modified, hash, ""},
		"no Date":                  {"", hash, modified, hash, ""},
		"an unreadable time":       {after, hash, "yesterday", hash, ""},
		"nginx, a second later":    {after, nginx, modified, nginx, modified},
		"nginx in the same second": {modified, nginx, modified, "", ""},
	} {
		etag, lastModified := reliableValidators(http.Header{"Date": {tc.date}, "Etag": {tc.etag}, "Last-Modified": {tc.lastModified}})
		assert.Equal(t, tc.wantETag, etag, name)
		assert.Equal(t, tc.wantLastModified, lastModified, name)
	}
}
