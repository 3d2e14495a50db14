package activities

import (
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
)

// sourcesOf returns the source for each scheme that a spec's url may have. A new source is added here.
func sourcesOf(web *fetch.Client) source.Mux { return source.Mux{"http": web, "https": web} }
