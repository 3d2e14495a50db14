# Example Prometheus rules for workers that run with --listen, scraped as job "pollkeeper".
groups:
  - name: pollkeeper
    rules:
      - alert: PollkeeperNoWorker
        expr: absent(up{job="pollkeeper"} == 1)
        for: 5m
        labels: {severity: page}
        annotations:
          summary: No worker is up. Nothing is polled, and deadlines run on.

      - alert: PollkeeperHealthUnknown
        expr: up{job="pollkeeper"} == 1 unless on (job, instance) pollkeeper_unhealthy_watches
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} cannot list runs in Temporal."

      # Every worker reports the whole namespace, so take the greatest, not the sum.
      - alert: PollkeeperUnhealthyWatches
        expr: max(pollkeeper_unhealthy_watches) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $value }} watches are unhealthy or dead. Run: pollkeeper list --unhealthy"

      - alert: PollkeeperOriginFailing
        expr: |
          sum by (origin) (rate(pollkeeper_requests_total{result=~"failed|fatal"}[10m]))
            / sum by (origin) (rate(pollkeeper_requests_total[10m])) > 0.5
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: Most requests to {{ $labels.origin }} fail.

      - alert: PollkeeperBreakerOpen
        expr: max by (origin) (pollkeeper_breaker_open) == 1
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: The circuit breaker for {{ $labels.origin }} is open.

      - alert: PollkeeperDeliveryLag
        expr: histogram_quantile(0.95, sum by (le) (rate(pollkeeper_delivery_lag_seconds_bucket[15m]))) > 300
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Events wait over 5 minutes to be delivered or acknowledged.

      # The ways in which runs have ended in the last 15 minutes. A series begins at 1, which increase() does not see,
      # so the second line finds a series that is new, and the third one that a restarted worker has begun again.
      - record: pollkeeper:outcomes:seen15m
        expr: |
          group by (kind, outcome, reason) (
            increase(pollkeeper_outcomes_total[15m]) > 0
              or (last_over_time(pollkeeper_outcomes_total[15m]) unless pollkeeper_outcomes_total offset 15m)
              or (pollkeeper_outcomes_total and on (job, instance) time() - process_start_time_seconds < 15 * 60)
          )

      # PollkeeperUnhealthyWatches goes on firing for it, but does not fire anew if another watch is already unhealthy.
      - alert: PollkeeperWatchDied
        expr: |
          pollkeeper:outcomes:seen15m{kind="watch", outcome="observation_error"}
            or pollkeeper:outcomes:seen15m{kind="watch", reason="undeliverable"}
        labels: {severity: page}
        annotations:
          summary: "A watch has ended ({{ $labels.reason }}) and polls no more. Run: pollkeeper list --unhealthy"

      # A group ends as one of its waits did, so this rule and the next leave groups out.
      - alert: PollkeeperObservationErrors
        expr: pollkeeper:outcomes:seen15m{kind="wait", outcome="observation_error"}
        labels: {severity: ticket}
        annotations:
          summary: A wait ended because it could not read its API ({{ $labels.reason }}).

      - alert: PollkeeperJobStalled
        expr: pollkeeper:outcomes:seen15m{kind="wait", reason="stalled"}
        labels: {severity: ticket}
        annotations:
          summary: A wait gave up on a job that made no progress. The job may still be running.

      - alert: PollkeeperBudgetSpent
        expr: pollkeeper:outcomes:seen15m{outcome="budget_exhausted"}
        labels: {severity: ticket}
        annotations:
          summary: A {{ $labels.kind }} ran out of its budget ({{ $labels.reason }}).

      - alert: PollkeeperWorkerFull
        expr: temporal_worker_task_slots_available{worker_type="ActivityWorker"} == 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} has no free slots. Add a worker, or raise --max-activities."
