kind: wait
description: A Google long-running operation (google.longrunning)
url: https://SERVICE.googleapis.com/v1/OPERATION_NAME
# done is omitted while false, and is true for a failure too.
# Compute Engine and Cloud SQL operations have a status in its place, and read as unknown.
state: |
  select((.name or .response or del(.done, .error, .metadata) == {}) and (has("status") | not))
  | if .done != true then "running" elif .error then "failed" else "done" end
pending: [running]
success: [done]
failure: [failed]
progress: .metadata | objects | .progressPercent // .progressPercentage
detail: .error.message
