kind: wait
description: A CircleCI workflow (API v2)
url: https://circleci.com/api/v2/workflow/WORKFLOW_ID
# Many APIs say "status": "success", so a body with other fields must have one of a workflow's.
state: select(.pipeline_id or del(.id, .status) == {}) | .status
# "failing" has a failed job, but others still run. "queued" waits for others in a serial group.
pending: [queued, running, failing]
blocked: [on_hold]
success: [success]
failure: [failed, error, canceled, unauthorized, not_run]
detail: .name
