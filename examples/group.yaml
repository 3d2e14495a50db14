# Waits for a service and two jobs of the fake API, side by side.
#
#   go run ./fixture &
#   go run ./cmd/pollkeeper run examples/group.yaml
#
# Put "fail" in place of "flaky": the group ends as soon as that job does.
# A job runs once: change "release" to start another.
kind: group
description: Release checks
need: all
budget:
  time: 5m
waits:
  database:
    url: http://127.0.0.1:8901/services/release/healthz
  build:
    url: http://127.0.0.1:8901/jobs/pass/release
    state: .status
    success: [done]
    failure: [failed]
    progress: .progress
    output: .artifact
  tests:
    url: http://127.0.0.1:8901/jobs/flaky/release
    state: .status
    success: [done]
    failure: [failed]
    progress: .progress
    detail: .error
