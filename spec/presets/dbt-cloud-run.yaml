kind: wait
description: A dbt Cloud job run
url: https://cloud.getdbt.com/api/v2/accounts/ACCOUNT_ID/runs/RUN_ID/
# The top-level status is that of the API call. The run's is a number.
state: .data.status
pending: [1, 2, 3] # queued, starting, running
success: [10]
failure: [20, 30] # error, cancelled
detail: .data.status_message // .data.status_humanized
