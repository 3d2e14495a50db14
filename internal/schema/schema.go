// Package schema holds the JSON Schemas of specs and of the worker's config.
// They are generated from the Go types and their comments.
package schema

import _ "embed" // for the generated files

//go:generate go test -run TestSchemasAreFresh -update

var (
	//go:embed spec.schema.json
	specSchema string
	//go:embed config.schema.json
	configSchema string
)

// Spec returns the schema of a spec.
func Spec() string { return specSchema }

// Config returns the schema of a worker's config.
func Config() string { return configSchema }
