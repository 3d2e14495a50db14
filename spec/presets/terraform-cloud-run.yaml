kind: wait
description: An HCP Terraform or Terraform Enterprise run
url: https://app.terraform.io/api/v2/runs/RUN_ID
headers: {Accept: application/vnd.api+json}
# "planned" and its like either pass by or wait for a person; is-confirmable tells which.
# A saved plan is confirmable too, but its run has done what was asked.
state: |
  .data.attributes
  | if .actions["is-confirmable"] and .status != "planned_and_saved" then "needs_confirmation" else .status end
pending: [
  pending, fetching, fetching_completed, pre_plan_running, pre_plan_completed, plan_queueable, queuing, plan_queued, planning, planned,
  tf_policy_checked, cost_estimating, cost_estimated, policy_checking, policy_checked, post_plan_running, post_plan_completed, confirmed,
  pre_apply_running, pre_apply_completed, queuing_apply, apply_queued, applying, post_apply_running, post_apply_completed, assessing]
blocked: [
  needs_confirmation, policy_override, tf_policy_override,
  pre_plan_awaiting_decision, post_plan_awaiting_decision, pre_apply_awaiting_decision]
# The last three apply nothing, and "assessed" ends a check for drift whatever it found.
# To demand an apply, set success: [applied] and list them under failure.
success: [applied, planned_and_finished, planned_and_saved, assessed]
failure: [errored, canceled, force_canceled, discarded, policy_soft_failed]
detail: .data.attributes.message
