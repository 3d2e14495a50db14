# With no state, a wait is a health check. This service answers 503 three times, then 200.
#
#   go run ./fixture &
#   go run ./cmd/pollkeeper run examples/health.yaml
kind: wait
url: http://127.0.0.1:8901/services/web/healthz
confirmations: 2
poll:
  every: 500ms
budget:
  time: 2m
