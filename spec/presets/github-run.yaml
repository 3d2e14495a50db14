kind: wait
description: A GitHub Actions workflow run
url: https://api.github.com/repos/OWNER/REPO/actions/runs/RUN_ID
headers: {Accept: application/vnd.github+json}
# "completed" alone says nothing: the conclusion decides, and only a conclusion can be a success.
state: if .status == "completed" then .conclusion else .status | select(. != "success") end
pending: [queued, in_progress, requested, pending]
blocked: [waiting, action_required]
success: [success]
failure: [failure, cancelled, timed_out, startup_failure, stale, neutral, skipped]
detail: .html_url
