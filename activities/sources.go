package activities

import (
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
	"github.com/pollkeeper/pollkeeper/internal/source/port"
)

// sourcesOf returns the source for each scheme that a run's address may have. A new source is added here.
func sourcesOf(config Config, web *fetch.Client) (source.Mux, error) {
	checks, err := config.checks()
	if err != nil {
		return nil, err
	}
	files, err := config.files()
	asking := func(protocol port.Protocol) source.Source { return port.Source{Dial: web.Dial, Ask: protocol} }
	return source.Mux{
		"http":       web,
		"https":      web,
		"tcp":        asking(port.TCP),
		"postgres":   asking(port.Postgres),
		"postgresql": asking(port.Postgres),
		"redis":      asking(port.Redis),
		"grpc":       asking(port.GRPC),
		"grpcs":      asking(port.GRPCOverTLS(web.TLSConfig)),
		"file":       files,
		"check":      checks,
	}, err
}
