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
          summary: "{{ $value }} watches are unhealthy. Run: pollkeeper list --unhealthy"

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

      # A series begins at 1, which increase() does not see; the second half does.
      - alert: PollkeeperObservationErrors
        expr: |
          increase(pollkeeper_outcomes_total{outcome="observation_error"}[15m]) > 0
            or (pollkeeper_outcomes_total{outcome="observation_error"} unless pollkeeper_outcomes_total offset 15m)
        labels: {severity: ticket}
        annotations:
          summary: A {{ $labels.kind }} ended because it could not read its API ({{ $labels.reason }}).

      - alert: PollkeeperWorkerFull
        expr: temporal_worker_task_slots_available{worker_type="ActivityWorker"} == 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} has no free slots. Add a worker, or raise --max-activities."
