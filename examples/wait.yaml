# Follows a job of the fake API from queued to done.
#
#   go run ./fixture &
#   go run ./cmd/pollkeeper run examples/wait.yaml
#
# In place of "pass", try fail, stall, unknown, flaky or throttled.
# A job runs once: change the 1 to start another.
kind: wait
url: http://127.0.0.1:8901/jobs/pass/1
state: .status
pending: [queued, running]
success: [done]
failure: [failed]
progress: .progress
stall_after: 20s
unknown_for: 10s
detail: .error
output: .artifact
poll:
  every: 1s
budget:
  time: 5m
  requests: 100
