kind: wait
description: A Vercel deployment, and its aliases
url: https://api.vercel.com/v13/deployments/DEPLOYMENT_ID
# READY comes before the domains point at the deployment. To stop there, set success: [READY, ALIASING].
# A deployment whose checks fail stays READY. Vercel has two check APIs, and each reports in a field of its own.
state: |
  if .readyState != "READY" then .readyState
  elif .checksConclusion == "failed" then "CHECKS_FAILED"
  elif .checks["deployment-alias"].state == "failed" and (.aliasAssigned | not) then "CHECKS_FAILED"
  elif .aliasError then "ALIAS_ERROR"
  elif has("aliasAssigned") and (.aliasAssigned | not) then "ALIASING"
  else "READY" end
pending: [QUEUED, INITIALIZING, BUILDING, ALIASING]
blocked: [BLOCKED]
success: [READY]
failure: [ERROR, CANCELED, CHECKS_FAILED, ALIAS_ERROR]
detail: .errorMessage // .aliasError.message // .url
