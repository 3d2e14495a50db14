# Temporal server settings that suit polling. Pollkeeper is correct without them.

# A cancel reaches a running activity at once, not at its next heartbeat.
frontend.WorkerCommandsEnabled:
  - value: true
system.enableCancelActivityWorkerCommand:
  - value: true

# By default a timer can fire a second late.
history.timerProcessorMaxTimeShift:
  - value: 100ms
