# Catches a record that becomes visible late, and ends after three polls with exit code 4.
#
#   go run ./fixture &
#   go run ./cmd/pollkeeper run examples/watch-since.yaml --fresh
#
# The feed plays once: change the 1 to see it again.
kind: watch
url: http://127.0.0.1:8901/late/1
items: .items
updated: .updated
since:
  param: since
  overlap: 5m
poll:
  every: 1s
budget:
  polls: 3
