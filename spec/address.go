package spec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

// Address returns what is polled: the URL, or "check:" and the check's name.
func (e Endpoint) Address() string {
	if e.Check != "" {
		return weburl.CheckPrefix + e.Check
	}
	return e.URL
}

// checkAddress expects defaults to be filled. Like checkURL, it leaves the URL out of its errors.
func (e Endpoint) checkAddress(kind Kind) error {
	switch scheme := weburl.Scheme(e.URL); {
	case e.Check != "":
		return e.checkNamed()
	case e.Args != "":
		return document.Errorf("args", "needs check, the name of a check in the worker's config")
	case weburl.IsPortOrFile(e.URL) && kind == KindWait:
		return checkPortOrFile(e.URL)
	case weburl.IsPortOrFile(e.URL):
		return document.Errorf("url", "a %s URL gives no items, so it is for a wait", scheme)
	case kind == KindWait && e.URL != "" && scheme != "http" && scheme != "https":
		return document.Errorf("url", "must be a whole http:// or https:// URL, or a tcp, postgres, redis, grpc, grpcs or file URL")
	}
	return checkURL("url", e.URL)
}

const notForCheck = "is for an HTTP request, and cannot go with check; a check gets only args"

func (e Endpoint) checkNamed() error {
	return cmp.Or(
		require(e.URL == "", "check", "takes the place of url; set one of them"),
		require(weburl.IsCheckName(e.Check), "check", "must be a name from the worker's config, of up to 100 letters, digits and . _ -"),
		require(e.Args == "" || json.Valid([]byte(e.Args)), "args", `must be JSON, such as {"name": "web"}, but is %s`, text.Clip(string(e.Args), 100)),
		require(e.Method == MethodGet, "method", notForCheck),
		require(!e.ReadOnly, "read_only", notForCheck),
		require(e.Body == "", "body", notForCheck),
		require(len(e.Headers) == 0, "headers", notForCheck),
		require(e.Credential == "", "credential", notForCheck),
		require(len(e.Statuses) == 0, "statuses", notForCheck),
	)
}

func checkPortOrFile(raw string) error {
	u, err := url.Parse(raw)
	if err != nil {
		return document.Errorf("url", "is not a valid URL")
	}
	_, badPort := weburl.HostPort(raw)
	path := strings.TrimPrefix(u.Path, "/")
	switch {
	case strings.Contains(raw, "@") && (u.Scheme != "file" || u.User != nil):
		return document.Errorf("url", "must not contain a user or password, as a spec is stored in history; this check needs none")
	case strings.ContainsAny(raw, "?#"):
		return document.Errorf("url", "a %s URL takes no query or fragment; in a path, write ? as %%3F and # as %%23", u.Scheme)
	case u.Scheme == "file" && slices.Contains(strings.Split(strings.ReplaceAll(path, `\`, "/"), "/"), ".."):
		return document.Errorf("url", `must be a path with no ".." in it`)
	case u.Scheme == "file":
		return require(u.Host == "" && path != "" && !strings.Contains(path, "\x00"), "url", "must be file:// and a whole path, such as file:///tmp/ready")
	case badPort != nil:
		return document.Errorf("url", "must be %s://HOST:PORT, but %v", u.Scheme, badPort)
	case strings.HasPrefix(u.Scheme, "grpc"):
		return nil
	}
	return require(path == "", "url", "must be %s://HOST:PORT with no path, as only the server is checked", u.Scheme)
}

// portOrFileFields are all that mean something where there is no request to shape and no body to read.
var portOrFileFields = []string{"id", "description", "labels", "fail_workflow", "url", "poll", "retry", "budget", "cost", "confirmations", "stall_after", "gone"}

// checkFit refuses the fields that do not fit what the wait polls. It expects w to have its defaults.
func (w Wait) checkFit() error {
	if weburl.IsPortOrFile(w.URL) {
		set, unset := fieldsOf(w), fieldsOf(Wait{}.WithDefaults())
		for _, name := range sortedKeys(set) {
			if !slices.Contains(portOrFileFields, name) && !bytes.Equal(set[name], unset[name]) {
				return document.Errorf(name, "cannot go with a %s URL, which is only ready or not", weburl.Scheme(w.URL))
			}
		}
	}
	named := w.Check != ""
	return cmp.Or(
		require(!w.Gone || w.State == "", "gone", "turns a health check round, so it cannot go with a state to wait for"),
		require(!w.Gone || w.Result == "", "gone", "cannot go with result, as what is gone has none"),
		require(!w.Gone || !named, "gone", "cannot go with check, whose failure does not show that anything is gone; have it print a state"),
		require(!named || w.Page.isDefault(), "page", notForCheck),
		require(!named || w.Compression == "" || w.Result != "", "compression", notForCheck),
	)
}

// checkFit refuses the fields that do not fit a watch of a named check.
func (w Watch) checkFit() error {
	if w.Check == "" {
		return nil
	}
	return cmp.Or(
		require(w.Page.isDefault(), "page", notForCheck),
		require(!w.SendsSince(), "since", notForCheck),
		require(w.Expand.URL == "", "expand", notForCheck),
		require(w.Compression == "", "compression", notForCheck),
	)
}

func (p Page) isDefault() bool {
	return p == Page{} || reflect.DeepEqual(p, Page{}.withDefaults())
}

func fieldsOf(w Wait) (fields map[string]json.RawMessage) {
	encoded, _ := json.Marshal(w) // Validate reports a wait that does not encode
	_ = json.Unmarshal(encoded, &fields)
	return fields
}
