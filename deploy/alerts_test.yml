# Tests of alerts.yml, for "promtool test rules". Each value is one minute, and _ is a minute with no sample.
rule_files: [alerts.yml]
tests:
  - name: a first outcome fires for 15 minutes, and a second fires again
    interval: 1m
    input_series:
      - series: pollkeeper_outcomes_total{job="pollkeeper", instance="a", kind="watch", outcome="observation_error", reason="unauthorized"}
        values: _x20 1x29 2x30
    alert_rule_test:
      - {eval_time: 19m, alertname: PollkeeperWatchDied, exp_alerts: []}
      - eval_time: 20m
        alertname: PollkeeperWatchDied
        exp_alerts:
          - exp_labels: {severity: page, kind: watch, outcome: observation_error, reason: unauthorized}
            exp_annotations: {summary: "A watch has ended (unauthorized) and polls no more. Run: pollkeeper list --unhealthy"}
      - {eval_time: 20m, alertname: PollkeeperObservationErrors, exp_alerts: []}
      - {eval_time: 36m, alertname: PollkeeperWatchDied, exp_alerts: []}
      - eval_time: 50m
        alertname: PollkeeperWatchDied
        exp_alerts:
          - exp_labels: {severity: page, kind: watch, outcome: observation_error, reason: unauthorized}
            exp_annotations: {summary: "A watch has ended (unauthorized) and polls no more. Run: pollkeeper list --unhealthy"}
      - {eval_time: 70m, alertname: PollkeeperWatchDied, exp_alerts: []}

  - name: an outcome still counts once its worker has gone
    interval: 1m
    input_series:
      - series: pollkeeper_outcomes_total{job="pollkeeper", instance="a", kind="watch", outcome="handed_off", reason="undeliverable"}
        values: _x20 1 stale
    alert_rule_test:
      - eval_time: 30m
        alertname: PollkeeperWatchDied
        exp_alerts:
          - exp_labels: {severity: page, kind: watch, outcome: handed_off, reason: undeliverable}
            exp_annotations: {summary: "A watch has ended (undeliverable) and polls no more. Run: pollkeeper list --unhealthy"}
      - {eval_time: 40m, alertname: PollkeeperWatchDied, exp_alerts: []}

  - name: a restarted worker counts to the same value again
    interval: 1m
    input_series:
      - series: pollkeeper_outcomes_total{job="pollkeeper", instance="a", kind="wait", outcome="handed_off", reason="stalled"}
        values: 1x39 stale 1x30
      - series: process_start_time_seconds{job="pollkeeper", instance="a"}
        values: 0x39 2400x31
    alert_rule_test:
      - {eval_time: 39m, alertname: PollkeeperJobStalled, exp_alerts: []}
      - eval_time: 42m
        alertname: PollkeeperJobStalled
        exp_alerts:
          - exp_labels: {severity: ticket, kind: wait, outcome: handed_off, reason: stalled}
            exp_annotations: {summary: "A wait gave up on a job that made no progress. The job may still be running."}
      - {eval_time: 60m, alertname: PollkeeperJobStalled, exp_alerts: []}

  - name: each ending has one alert, however many workers saw it
    interval: 1m
    input_series:
      - series: pollkeeper_outcomes_total{job="pollkeeper", instance="a", kind="wait", outcome="budget_exhausted", reason="deadline"}
        values: _x20 1x5
      - series: pollkeeper_outcomes_total{job="pollkeeper", instance="b", kind="wait", outcome="budget_exhausted", reason="deadline"}
        values: _x20 3x5
      - series: pollkeeper_outcomes_total{job="pollkeeper", instance="a", kind="wait", outcome="observation_error", reason="not_found"}
        values: _x20 1x5
      - series: pollkeeper_outcomes_total{job="pollkeeper", instance="a", kind="wait", outcome="satisfied", reason="state"}
        values: 0+1x25
      - series: pollkeeper_outcomes_total{job="pollkeeper", instance="a", kind="watch", outcome="handed_off", reason="requested"}
        values: _x20 1x5
    alert_rule_test:
      - eval_time: 22m
        alertname: PollkeeperBudgetSpent
        exp_alerts:
          - exp_labels: {severity: ticket, kind: wait, outcome: budget_exhausted, reason: deadline}
            exp_annotations: {summary: "A wait ran out of its budget (deadline)."}
      - eval_time: 22m
        alertname: PollkeeperObservationErrors
        exp_alerts:
          - exp_labels: {severity: ticket, kind: wait, outcome: observation_error, reason: not_found}
            exp_annotations: {summary: "A wait ended because it could not read its API (not_found)."}
      - {eval_time: 22m, alertname: PollkeeperWatchDied, exp_alerts: []}
      - {eval_time: 22m, alertname: PollkeeperJobStalled, exp_alerts: []}

  - name: a worker sees unhealthy watches, then loses Temporal, then stops
    interval: 1m
    input_series:
      - series: up{job="pollkeeper", instance="a"}
        values: 1x29 0x10
      - series: pollkeeper_unhealthy_watches{job="pollkeeper", instance="a"}
        values: 0x4 2x9 stale
    alert_rule_test:
      - {eval_time: 9m, alertname: PollkeeperUnhealthyWatches, exp_alerts: []}
      - eval_time: 11m
        alertname: PollkeeperUnhealthyWatches
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "2 watches are unhealthy or dead. Run: pollkeeper list --unhealthy"}
      - {eval_time: 11m, alertname: PollkeeperHealthUnknown, exp_alerts: []}
      - eval_time: 25m
        alertname: PollkeeperHealthUnknown
        exp_alerts:
          - exp_labels: {severity: page, job: pollkeeper, instance: a}
            exp_annotations: {summary: "a cannot list runs in Temporal."}
      - {eval_time: 25m, alertname: PollkeeperNoWorker, exp_alerts: []}
      - eval_time: 36m
        alertname: PollkeeperNoWorker
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "No worker is up. Nothing is polled, and deadlines run on."}
