# Prints each of five ids once, though the feed keeps repeating them. Ctrl-C ends it.
#
#   go run ./fixture &
#   go run ./cmd/pollkeeper run examples/watch-stream.yaml --fresh
kind: watch
url: http://127.0.0.1:8901/stream
items: .items
key: .id
poll:
  every: 1s
