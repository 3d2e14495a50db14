kind: wait
description: An Azure long-running operation, or a resource being provisioned
# For an operation that has begun, give url in place of submit: the Azure-AsyncOperation or Operation-Location header, or the resource.
# A Location URL that ends with a bare 200 or 204 then reads as unknown: for it, set statuses: {200: success, 204: success}.
submit:
  url: https://management.azure.com/RESOURCE_PATH
  method: PUT
  # With none of these headers, "#" polls the resource itself.
  poll_url: $headers | .["azure-asyncoperation"] // .["operation-location"] // .location // "#"
  keep: '{location: ($headers | has("location") and (has("azure-asyncoperation") or has("operation-location") | not))}'
# A Location URL says that the operation has ended by its HTTP status, unless its body has a state.
classify: |
  select($job.location == true)
  | select($status == 204 or $status == 200 and ($headers["content-length"] == "0"
      or (type == "object" and .status == null and .properties.provisioningState == null and .error == null)))
  | "success"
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
