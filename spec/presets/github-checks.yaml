kind: wait
description: Every check run of a GitHub commit
url: https://api.github.com/repos/OWNER/REPO/commits/REF/check-runs?per_page=100
headers: {Accept: application/vnd.github+json}
# A failed check may be on any page, so the expressions see all pages as one list.
items: .check_runs
# An empty list is not success: the checks have yet to be created. One failure ends the wait at once.
# Only checks that exist are judged; if some are created late, set confirmations.
state: |
  map(select(.status == "completed") | .conclusion) as $ended
  | if length == 0 then "no_checks"
    elif any($ended[]; IN("failure", "cancelled", "timed_out", "action_required", "startup_failure", "stale")) then "failure"
    elif any(.status | IN("queued", "in_progress", "waiting", "requested", "pending")) then "in_progress"
    elif ($ended | length) == length and all($ended[]; IN("success", "neutral", "skipped")) then "success"
    else null end
pending: [no_checks, in_progress]
success: [success]
failure: [failure]
progress: '"\(map(select(.status == "completed")) | length)/\(length) completed"'
detail: |
  map(select(.conclusion | IN("success", "neutral", "skipped") | not) | "\(.name // "a check"): \(.conclusion // .status)") | join(", ")
