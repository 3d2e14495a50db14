kind: wait
description: A Kubernetes Job
url: https://HOST/apis/batch/v1/namespaces/NAMESPACE/jobs/NAME
# Only conditions whose status is "True" count. A failed pod is not a failed Job, and
# SuccessCriteriaMet and FailureTarget come while pods are still being stopped.
state: |
  select((.kind // "Job") == "Job" and (.status | type) == "object")
  | [.status.conditions[]? | select(.status == "True") | .type] as $holding
  | first(("Failed", "Complete", "FailureTarget", "SuccessCriteriaMet", "Suspended") | select(IN($holding[]))) // "Running"
pending: [Running, SuccessCriteriaMet, FailureTarget]
blocked: [Suspended]
success: [Complete]
failure: [Failed]
progress: '.status | objects | {active: (.active // 0), succeeded: (.succeeded // 0), failed: (.failed // 0)}'
detail: '[.status.conditions[]? | select(.status == "True") | .message | values] | unique | join("; ")'
