kind: wait
description: Every commit status of a GitHub commit, without its check runs
url: https://api.github.com/repos/OWNER/REPO/commits/REF/status?per_page=100
headers: {Accept: application/vnd.github+json}
# This URL lists the latest status of each context. The one that ends in /statuses lists their history, and reads as unknown.
items: .statuses
# An empty list is not success. GitHub Actions makes check runs and no statuses: for those, use github-checks.
# Only statuses that exist are judged; if some are created late, set confirmations.
state: |
  if length == 0 then "no_statuses"
  elif any(.state | IN("failure", "error")) then "failure"
  elif any(.state == "pending") then "pending"
  elif all(.state == "success") then "success"
  else null end
pending: [no_statuses, pending]
success: [success]
failure: [failure]
progress: '"\(map(select(.state != "pending")) | length)/\(length) completed"'
detail: 'map(select(.state != "success") | "\(.context // "a status"): \(.state)") | join(", ")'
