package probe

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Preset returns the preset of that name, or an error that offers one that is close.
func Preset(name string) (spec.Preset, error) {
	var names []string
	for _, preset := range spec.Presets() {
		if preset.Name == name {
			return preset, nil
		}
		names = append(names, preset.Name)
	}
	return spec.Preset{}, document.Errorf("preset", "there is none named %q%s", name,
		cmp.Or(document.DidYouMean(name, names), `; "pollkeeper presets" lists them`))
}

// PresetsFor names the presets that match a URL's host and path. If no path matches, it names all those for the host.
func PresetsFor(address string) []string {
	target, err := url.Parse(address)
	if err != nil {
		return nil
	}
	var byHost, byPath []string
	for _, preset := range spec.Presets() {
		form, err := url.Parse(urlOf(preset))
		if err != nil || !hostFits(form.Hostname(), strings.ToLower(target.Hostname())) {
			continue
		}
		byHost = append(byHost, preset.Name)
		if fits(form.EscapedPath(), strings.TrimSuffix(target.EscapedPath(), "/"), "/") {
			byPath = append(byPath, preset.Name)
		}
	}
	if len(byPath) > 0 {
		return byPath
	}
	return byHost
}

func urlOf(preset spec.Preset) string {
	parsed, _ := spec.Parse([]byte(preset.Source))
	if polled, ok := parsed.(interface{ Address() string }); ok {
		return polled.Address()
	}
	return ""
}

var placeholder = regexp.MustCompile(`^[A-Z][A-Z_-]*$`)

// hostFits reports whether host matches form. A form that is all placeholders, such as a Kubernetes cluster's, matches nothing.
func hostFits(form, host string) bool {
	return form != strings.ToUpper(form) && fits(form, host, ".")
}

func fits(form, actual, separator string) bool {
	return slices.EqualFunc(strings.Split(form, separator), strings.Split(actual, separator), func(want, got string) bool {
		return want == got || placeholder.MatchString(want)
	})
}
