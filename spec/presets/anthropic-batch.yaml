kind: wait
description: An Anthropic message batch
url: https://api.anthropic.com/v1/messages/batches/BATCH_ID
headers: {anthropic-version: "2023-06-01"}
# There is no failed state: every batch is "ended", and its counts say how.
# To accept a partial result, set success: [ended, ended_with_failures].
state: |
  if .processing_status != "ended" then .processing_status
  else .request_counts | objects
    | if .errored > 0 or .canceled > 0 or .expired > 0 then "ended_with_failures"
      else select(.succeeded and all(del(.succeeded)[]; . == 0)) | "ended" end
  end
pending: [in_progress, canceling]
success: [ended]
failure: [ended_with_failures]
progress: .request_counts
detail: '.request_counts | objects | [to_entries[] | select(.value > 0) | "\(.value) \(.key)"] | join(", ")'
