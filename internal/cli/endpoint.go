package cli

import (
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/spec"
)

// endpointFlags hold the fields that waits and watches share.
type endpointFlags struct {
	meta            spec.Meta
	endpoint        spec.Endpoint
	headers, labels []string
}

// endpointHelp has the words in which the help of wait and watch differs.
type endpointHelp struct{ formats, timeout, every string }

func (f *endpointFlags) register(flags *pflag.FlagSet, help endpointHelp) {
	e := &f.endpoint
	flags.StringVar((*string)(&e.Format), "format", "", "read the body as `FORMAT`: "+help.formats)
	flags.Var((*durationFlag)(&e.Budget.Time), "timeout", "give up after `DURATION`: 90s, 2h, 7d (default "+help.timeout+")")
	flags.Var((*durationFlag)(&e.Poll.Every), "every", "`DURATION` between polls (default "+help.every+")")
	flags.Var((*countFlag)(&e.Budget.Polls), "max-polls", "give up after `N` polls")
	flags.Var((*countFlag)(&e.Budget.Requests), "max-requests", "give up after `N` requests, retries included")
	flags.StringVar(&f.meta.ID, "id", "", "the run's `ID`; one that is running is attached to")
	flags.StringArrayVar(&f.labels, "label", nil, "label the run with `NAME=VALUE`; repeatable")
	flags.StringVar(&f.meta.Description, "description", "", "`TEXT` for lists and the receipt (default: the URL)")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "send the header `NAME:VALUE`; repeatable; no secrets")
	flags.StringVar(&e.Credential, "credential", "", "use the credential `NAME` from the worker's config")
}

func (f endpointFlags) read(url, bearerEnv string) (meta spec.Meta, endpoint spec.Endpoint, err error) {
	meta, endpoint = f.meta, f.endpoint
	endpoint.URL = url
	if bearerEnv != "" {
		if endpoint.Credential != "" {
			return meta, endpoint, usagef("--bearer-env and --credential both say how to sign in; use one")
		}
		endpoint.Credential = bearerCredential(bearerEnv)
	}
	if endpoint.Headers, err = pairs("header", ":", f.headers); err == nil {
		meta.Labels, err = pairs("label", "=", f.labels)
	}
	return meta, endpoint, err
}

// blameFlag puts the flag that the user typed in place of the spec's field. A flag
// is its field's path with dashes, unless renamed has it.
func blameFlag(err error, renamed map[string]string) error {
	if err == nil {
		return nil
	}
	fault, ok := errors.AsType[*document.Error](err)
	if !ok || fault.Path == "" {
		return usagef("%w", err)
	}
	flag := "--" + strings.ReplaceAll(fault.Path, ".", "-")
	switch header, isHeader := strings.CutPrefix(fault.Path, "headers."); {
	case renamed[fault.Path] != "":
		flag = renamed[fault.Path]
	case isHeader:
		flag = "--header " + header
	case fault.Path == "url":
		flag = "URL"
	case fault.Path == "labels":
		flag = "--label"
	case fault.Path == "poll.every", fault.Path == "poll.max":
		flag = "--every"
	}
	return usagef("%s: %s", flag, fault.Message)
}
