kind: wait
description: An OpenAI batch
url: https://api.openai.com/v1/batches/BATCH_ID
# A batch is "completed" even if requests in it failed. To accept that, set success: [completed, completed_with_failures].
# The counts are optional. Without them, an error file shows that requests failed.
state: |
  if .status != "completed" then .status
  elif .request_counts.failed > 0 or (.request_counts == null and .error_file_id) then "completed_with_failures"
  else select(.object == "batch" or .request_counts.failed == 0) | .status end
pending: [validating, in_progress, finalizing, cancelling]
success: [completed]
failure: [failed, expired, cancelled, completed_with_failures]
progress: .request_counts
detail: .errors.data[0].message // (.request_counts | select(.failed > 0) | "\(.failed) of \(.total) requests failed")
