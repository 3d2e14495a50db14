kind: wait
description: A Databricks job run
url: https://HOST/api/2.2/jobs/runs/get # add ?run_id=RUN_ID
# TERMINATED alone says nothing: the termination code decides. Codes other than these are FAILED, and are in the detail.
state: |
  .status
  | if .state != "TERMINATED" then .state | select(. != "SUCCESS")
    else .termination_details.code | strings | if IN("SUCCESS", "SUCCESS_WITH_FAILURES") then . else "FAILED" end
    end
# BLOCKED waits for another run, not for a person.
pending: [PENDING, QUEUED, RUNNING, TERMINATING, WAITING, BLOCKED]
success: [SUCCESS]
failure: [FAILED, SUCCESS_WITH_FAILURES]
progress: '.tasks | arrays | "\(map(select(.status.state == "TERMINATED")) | length)/\(length) tasks ended"'
detail: '.status | [.termination_details.code, .termination_details.message, .queue_details.message | values] | join(": ")'
