kind: wait
description: Every check run of a GitHub commit, without its commit statuses
url: https://api.github.com/repos/OWNER/REPO/commits/REF/check-runs?per_page=100
headers: {Accept: application/vnd.github+json}
# A failed check may be on any page, so the expressions see all pages as one list.
items: .check_runs
# An empty list is not success: the checks have yet to be created. One failure ends the wait at once.
# Only checks that exist are judged; if some are created late, set confirmations.
#
# A run is superseded by a rerun: one of the same name and suite that started after it ended. A run in another suite is no rerun,
# since two workflows may both have a job "test". It supersedes only a cancelled or stale run, which is therefore
# not judged while a later suite of its app still runs. The detail leaves out the same runs.
# A skipped run tested nothing, so it supersedes none; nor does a cancelled or stale rerun undo a failure.
state: |
  def superseded($same; $unfinished):
    . as $old
    | if .conclusion | IN("cancelled", "stale") then
        $same[-1].id > .id or any($unfinished[]; .app.id == $old.app.id and .check_suite.id > $old.check_suite.id)
      else
        .status == "completed" and .conclusion != "success" and .check_suite.id != null
        and any($same[]; .id > $old.id and .check_suite.id == $old.check_suite.id and (.conclusion | IN("cancelled", "stale") | not)
          and (.started_at == null or .started_at >= $old.completed_at))
      end;
  (map(select(.status != "completed")) | unique_by(.check_suite.id)) as $unfinished
  | [group_by([.app.id, .name])[] | sort_by(.id) | map(select(.conclusion != "skipped")) as $same | .[] | select(superseded($same; $unfinished) | not)]
  | map(select(.status == "completed") | .conclusion) as $ended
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
  def superseded($same; $unfinished):
    . as $old
    | if .conclusion | IN("cancelled", "stale") then
        $same[-1].id > .id or any($unfinished[]; .app.id == $old.app.id and .check_suite.id > $old.check_suite.id)
      else
        .status == "completed" and .conclusion != "success" and .check_suite.id != null
        and any($same[]; .id > $old.id and .check_suite.id == $old.check_suite.id and (.conclusion | IN("cancelled", "stale") | not)
          and (.started_at == null or .started_at >= $old.completed_at))
      end;
  (map(select(.status != "completed")) | unique_by(.check_suite.id)) as $unfinished
  | [group_by([.app.id, .name])[] | sort_by(.id) | map(select(.conclusion != "skipped")) as $same | .[] | select(superseded($same; $unfinished) | not)]
  | map(select(.conclusion | IN("success", "neutral", "skipped") | not) | "\(.name // "a check"): \(.conclusion // .status)") | join(", ")
