package spec

import (
	"cmp"
	"embed"
	"encoding/json"
	"io/fs"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

// Each preset file is a whole spec. Its description and url only document it, except that the url's query parameters are defaults.
//
//go:embed presets/*.yaml
var presetFiles embed.FS

// Preset is a vendor's rules, for [Endpoint.Preset] to name.
type Preset struct {
	Name        string `json:"name"`
	Kind        Kind   `json:"kind"`
	Description string `json:"description"`
	// Source is the preset's YAML file, including its comments and a sample URL.
	Source string `json:"source"`
}

// Presets returns all presets, sorted by name.
func Presets() []Preset {
	var presets []Preset
	for _, name := range presetNames() {
		if source, parsed, err := readPreset(name); err == nil {
			presets = append(presets, Preset{Name: name, Kind: parsed.Kind(), Description: parsed.Metadata().Description, Source: string(source)})
		}
	}
	return presets
}

func presetNames() []string {
	files, _ := fs.ReadDir(presetFiles, "presets") // the folder is embedded
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.TrimSuffix(file.Name(), ".yaml")
	}
	return names
}

func readPreset(name string) ([]byte, Spec, error) {
	source, err := presetFiles.ReadFile("presets/" + name + ".yaml")
	if err != nil {
		return nil, nil, document.Errorf("preset", "there is none named %q%s", name,
			cmp.Or(document.DidYouMean(name, presetNames()), `; "pollkeeper presets" lists them`))
	}
	parsed, err := Parse(source)
	return source, parsed, err
}

func presetFor[S Wait | Watch](name string) (preset S, err error) {
	_, parsed, err := readPreset(name)
	if err != nil {
		return preset, err
	}
	preset, ok := parsed.(S)
	return preset, require(ok, "preset", "%q is for a %s", name, parsed.Kind())
}

// WithPreset returns the wait with its preset's fields filled in, and Preset cleared.
func (w Wait) WithPreset() (Wait, error) {
	if w.Preset == "" {
		return w, nil
	}
	preset, err := presetFor[Wait](w.Preset)
	if err != nil {
		return w, err
	}
	// A state that the spec lists is removed from all of the preset's lists, so that the spec decides its class.
	listed := slices.Concat(w.Success, w.Failure, w.Pending, w.Blocked)
	for _, states := range []*[]string{&preset.Success, &preset.Failure, &preset.Pending, &preset.Blocked} {
		*states = slices.DeleteFunc(*states, func(state string) bool {
			return slices.ContainsFunc(listed, func(own string) bool { return fold(own) == fold(state) })
		})
	}
	if w.Endpoint, err = w.reconcile(&preset.Endpoint); err != nil {
		return w, err
	}
	// A preset's submit says how to find the job, so it applies only to a spec that starts one and does not say that itself.
	if preset.Meta = (Meta{}); preset.Submit != nil && w.Submit != nil && w.URL == "" && w.Submit.PollURL == "" {
		preset.Submit = &Submit{PollURL: preset.Submit.PollURL, Keep: preset.Submit.Keep}
	} else {
		preset.Submit = nil
	}
	return overlay(preset, w)
}

// WithPreset returns the watch with its preset's fields filled in, and Preset cleared.
func (w Watch) WithPreset() (Watch, error) {
	if w.Preset == "" {
		return w, nil
	}
	preset, err := presetFor[Watch](w.Preset)
	if err != nil {
		return w, err
	}
	if w.Endpoint, err = w.reconcile(&preset.Endpoint); err != nil {
		return w, err
	}
	preset.Meta, preset.Since = Meta{}, preset.Since.withSearch(w.URL)
	return overlay(preset, w)
}

// reconcile prepares e and its preset for merging. It returns e with the preset's query parameters applied.
// From the preset it removes the URL, and the headers that e sets in any letter case.
func (e Endpoint) reconcile(preset *Endpoint) (_ Endpoint, err error) {
	switch {
	case weburl.IsCheck(e.Address()):
		return e, document.Errorf("preset", "has a vendor's rules for HTTP, so it needs an http or https URL")
	case e.URL == "": // Validate reports it
	case preset.Body == "":
		e = e.withQueryDefaults(preset)
	case e.Body == "":
		if e, err = e.withQueryInBody(preset); err != nil {
			return e, err
		}
	}
	own := sortedKeys(e.Headers)
	for _, name := range sortedKeys(preset.Headers) {
		if slices.ContainsFunc(own, func(header string) bool { return strings.EqualFold(header, name) }) {
			delete(preset.Headers, name)
		}
	}
	e.Preset, preset.URL = "", ""
	return e, nil
}

func overlay[S Wait | Watch](preset, own S) (merged S, err error) {
	base, baseErr := json.Marshal(preset)
	patch, patchErr := json.Marshal(own)
	both, err := jsonpatch.MergePatch(base, patch)
	if err := cmp.Or(baseErr, patchErr, err); err != nil {
		return own, err
	}
	return merged, json.Unmarshal(both, &merged)
}
