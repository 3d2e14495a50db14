kind: wait
description: The rollout of a Kubernetes Deployment
url: https://HOST/apis/apps/v1/namespaces/NAMESPACE/deployments/NAME
# Until observedGeneration reaches generation, the status is that of the rollout before.
# Counts of zero are omitted. A pause blocks only a rollout that is unfinished.
state: |
  select((.kind // "Deployment") == "Deployment" and .metadata.generation and .spec)
  | (.status.updatedReplicas // 0) as $updated
  | if (.status.observedGeneration // 0) < .metadata.generation then "Unobserved"
    elif any(.status.conditions[]?; .type == "Progressing" and .reason == "ProgressDeadlineExceeded") then "ProgressDeadlineExceeded"
    elif $updated == (.spec.replicas // 1) and (.status.replicas // 0) <= $updated and (.status.availableReplicas // 0) >= $updated then "Complete"
    elif .spec.paused then "Paused"
    else "Progressing" end
pending: [Unobserved, Progressing]
blocked: [Paused]
success: [Complete]
failure: [ProgressDeadlineExceeded]
progress: |
  {wanted: .spec.replicas, total: (.status.replicas // 0), updated: (.status.updatedReplicas // 0), available: (.status.availableReplicas // 0)}
detail: |
  [.status.conditions[]? | select(.type == "Progressing" or .type == "ReplicaFailure") | .message | values] | join("; ")
