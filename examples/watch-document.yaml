# Prints a document once, then asks with its ETag and gets 304s until Ctrl-C.
#
#   go run ./fixture &
#   go run ./cmd/pollkeeper run examples/watch-document.yaml --fresh
kind: watch
url: http://127.0.0.1:8901/resource
poll:
  every: 2s
