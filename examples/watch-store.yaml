# Prints ids as they join and leave a list, and keeps the events in the store. Ctrl-C ends it.
#
#   go run ./fixture &
#   go run ./cmd/pollkeeper run examples/watch-store.yaml --state .pollkeeper --fresh
#
# From another terminal, print the events that are kept, or have the watch hand them on again:
#
#   go run ./cmd/pollkeeper events stream --state .pollkeeper
#   go run ./cmd/pollkeeper replay stream --since 1h --state .pollkeeper
kind: watch
id: stream
url: http://127.0.0.1:8901/stream
items: .items
store: true
changes: [new, deleted]
retain: 1d
poll:
  every: 1s
