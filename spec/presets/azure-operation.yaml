kind: wait
description: An Azure long-running operation, or a resource being provisioned
url: https://management.azure.com/OPERATION_PATH # the Azure-AsyncOperation or Operation-Location header, or the resource
# A Location URL that ends with a bare 200 or 204 has no state, and reads as unknown: for it, set statuses: {200: success, 204: success}.
# A 202 is still running, whatever its body says.
statuses: {202: pending}
# Each service has its own words for "running", in any letter case, so every other state is pending.
# A body with both fields succeeds only when neither says otherwise.
# Other APIs say "completed" of a failed job too, so in lower case it counts only in a body that has just an operation's fields.
state: |
  select(.status != "completed" or del(.id, .name, .status, .startTime, .endTime, .percentComplete, .properties, .result, .error) == {})
  | [.status, .properties.provisioningState | strings] as $states
  | first($states[] | select(ascii_downcase | IN("succeeded", "completed") | not))
    // (select(.error.code | IN(null, "")) | $states[0])
success: [Succeeded, Completed]
failure: [Failed, ValidationFailed, TimedOut, Canceled, Cancelled]
progress: .percentComplete
detail: .error.message // .properties.error.message
