kind: wait
description: A GitHub Actions workflow run
url: https://api.github.com/repos/OWNER/REPO/actions/runs/RUN_ID
# "completed" alone says nothing: the conclusion decides.
state: if .status == "completed" then .conclusion else .status end
pending: [queued, in_progress, requested, pending]
blocked: [waiting, action_required]
success: [success]
failure: [failure, cancelled, timed_out, startup_failure, stale, neutral, skipped]
