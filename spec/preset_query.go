package spec

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

// withQueryDefaults returns e with any query parameters that only the preset's URL has.
func (e Endpoint) withQueryDefaults(preset *Endpoint) Endpoint {
	defaults := queryOf(preset.URL)
	for _, name := range sortedKeys(defaults) {
		if weburl.Param(e.URL, name) == "" {
			e.URL = weburl.SetParam(e.URL, name, defaults.Get(name))
		}
	}
	return e
}

// withQueryInBody returns e with the preset's body, whose input is the URL's query parameters and its path. The parameters leave the URL.
// The preset's URL names them all and gives their defaults, where one in capitals stands for a value that is required.
func (e Endpoint) withQueryInBody(preset *Endpoint) (Endpoint, error) {
	address, err := url.Parse(e.URL)
	if err != nil {
		return e, checkURL("url", e.URL)
	}
	given, err := url.ParseQuery(address.RawQuery)
	if err != nil {
		return e, document.Errorf("url", "has a query that is not valid: %v", err)
	}
	defaults, input := queryOf(preset.URL), map[string]string{"path": address.Path}
	for _, name := range sortedKeys(given) {
		if !defaults.Has(name) || len(given[name]) > 1 {
			return e, document.Errorf("url", "has the query parameter %q, but preset %s takes only %s, once each", name, e.Preset, strings.Join(sortedKeys(defaults), ", "))
		}
	}
	for _, name := range sortedKeys(defaults) {
		sample := defaults.Get(name)
		if given.Get(name) == "" && sample != "" && sample == strings.ToUpper(sample) {
			return e, document.Errorf("url", "needs %s=%s in its query for preset %s", name, sample, e.Preset)
		}
		input[name] = cmp.Or(given.Get(name), sample)
	}
	literal, err := json.Marshal(input) // JSON is valid jq, and keeps each value text
	address.RawQuery = ""
	e.URL, e.Body = address.String(), string(literal)+" |\n"+preset.Body
	return e, err
}

// withSearch returns the preset's since with the search that the URL has in since.param, which the template would otherwise replace.
func (s Since) withSearch(address string) Since {
	if search := weburl.Param(address, s.Param); search != "" && s.Template != "" {
		s.Template = "(" + search + ") " + s.Template
	}
	return s
}

func queryOf(presetURL string) url.Values {
	_, query, _ := strings.Cut(presetURL, "?")
	values, _ := url.ParseQuery(query) // the preset is valid
	return values
}
