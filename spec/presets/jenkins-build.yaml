kind: wait
description: A Jenkins build
url: https://HOST/job/JOB/NUMBER/api/json
# A result may be set while the build runs, and can still get worse.
# A build in the queue is a 404: raise not_found_for if it may stay there long.
state: if .building or .inProgress then "BUILDING" elif .building == false then .result else null end
pending: [BUILDING]
success: [SUCCESS]
failure: [UNSTABLE, FAILURE, NOT_BUILT, ABORTED]
detail: .fullDisplayName
