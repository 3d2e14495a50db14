# Temporal server settings that suit polling. Pollkeeper is correct without them, unless updates are too large.

# A cancel reaches a running activity at once, not at its next heartbeat.
frontend.WorkerCommandsEnabled:
  - value: true
system.enableCancelActivityWorkerCommand:
  - value: true

# By default a timer can fire a second late.
history.timerProcessorMaxTimeShift:
  - value: 100ms

# A worker cannot even refuse an update over 2 MiB, or 4 MiB of them together. With this the server does.
history.maxInFlightUpdatePayloads:
  - value: 2088960
