kind: wait
description: A Vercel deployment, and its aliases
url: https://api.vercel.com/v13/deployments/DEPLOYMENT_ID
# READY comes before the domains point at the deployment. To stop there, set success: [READY, ALIASING].
state: |
  if .readyState != "READY" then .readyState
  elif .aliasError then "ALIAS_ERROR"
  elif has("aliasAssigned") and (.aliasAssigned | not) then "ALIASING"
  else "READY" end
pending: [QUEUED, INITIALIZING, BUILDING, ALIASING]
blocked: [BLOCKED]
success: [READY]
failure: [ERROR, CANCELED, ALIAS_ERROR]
detail: .errorMessage // .aliasError.message // .url
