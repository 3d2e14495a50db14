kind: wait
description: The sync and health of an Argo CD application
url: https://HOST/api/v1/applications/NAME
# The status is stale while an operation is requested, and until the application is reconciled after it, unless it was a dry run.
# Start the sync first: an application that has not seen a new commit is still Synced and Healthy.
state: |
  .operation as $requested | .status | objects
  | .operationState.phase as $phase
  | if $phase | IN("Running", "Terminating") then $phase
    elif $requested then "Requested"
    elif $phase == null then select(.sync or .health) | "NoOperation"
    elif .reconciledAt < .operationState.finishedAt and (.operationState.operation.sync.dryRun | not) then "Reconciling"
    elif $phase != "Succeeded" then $phase | select(IN("Failed", "Error"))
    elif .health.status != "Healthy" then .health.status | select(. != "Synced")
    else .sync.status end
pending: [Requested, NoOperation, Running, Terminating, Reconciling, Progressing, Missing, Unknown, OutOfSync]
blocked: [Suspended]
# The sync status is read last, so Synced also means Succeeded and Healthy.
success: [Synced]
failure: [Failed, Error, Degraded]
progress: '.status | objects | {phase: .operationState.phase, health: .health.status, sync: .sync.status}'
detail: .status.health.message // .status.operationState.message
