# Reads three pages by cursor, prints six events and ends.
#
#   go run ./fixture &
#   go run ./cmd/pollkeeper run examples/watch.yaml --fresh
#
# Without --fresh, a second run remembers the first and prints nothing.
kind: watch
url: http://127.0.0.1:8901/items
items: .items
page:
  style: cursor
  param: cursor
  next: .next_cursor
  more: .has_more
once: true
