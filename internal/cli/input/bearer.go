package input

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// bearerCredential names the credential that --bearer-env makes.
func bearerCredential(variable string) string { return "env-" + variable }

func addBearer(config *activities.Config, variable string, run spec.Spec) error {
	// The error does not repeat the name: it may be the token, given by mistake.
	if strings.TrimSpace(os.Getenv(variable)) == "" {
		return exit.Usagef("--bearer-env: that variable is empty or not exported; give its name, with no $")
	}
	all := requests(run)
	origin, err := soleOrigin(all)
	if err != nil {
		return exit.Usagef("--bearer-env: %w", err)
	}
	// The token was given for this very spec, so it may go with the spec's methods.
	methods := []string{http.MethodGet}
	for _, r := range all {
		if !slices.Contains(methods, r.method) {
			methods = append(methods, r.method)
		}
	}
	if config.Credentials == nil {
		config.Credentials = map[string]activities.Credential{}
	}
	config.Credentials[bearerCredential(variable)] = activities.Credential{Origins: []string{origin}, Methods: methods, Bearer: &activities.Secret{Env: variable}}
	if err := config.Validate(); err != nil {
		return exit.Usagef("--bearer-env: %w", err)
	}
	return nil
}

// soleOrigin returns the origin that the requests share. It fails if they have several, so that a token goes to only one.
func soleOrigin(all []request) (string, error) {
	origin, err := weburl.Origin(all[0].url)
	for _, r := range all {
		if other, _ := weburl.Origin(r.url); other != origin {
			return "", fmt.Errorf("one token would go to both %s and %s; list its origins in a --config file and use --credential", origin, other)
		}
	}
	return origin, err
}

type request struct{ method, url string }

// requests returns the kinds of request that a valid spec makes. The submit's URL stands for those that its reply will give.
func requests(run spec.Spec) (all []request) {
	switch run := run.(type) {
	case spec.Wait:
		run = run.WithDefaults()
		all = append(all, request{string(run.Method), run.Address()})
		if run.Submit != nil {
			all = append(all, request{string(run.Submit.Method), run.Submit.URL})
		}
		if run.Abandon != nil {
			all = append(all, request{string(run.Abandon.Method), run.Address()})
		}
	case spec.Watch:
		run = run.WithDefaults()
		all = append(all, request{string(run.Method), run.Address()})
	case spec.Group:
		for _, name := range run.Names() {
			all = append(all, requests(run.Waits[name])...)
		}
	}
	return all
}
