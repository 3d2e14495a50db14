kind: wait
description: A Replicate prediction
url: https://api.replicate.com/v1/predictions/PREDICTION_ID
# Many APIs say "status": "succeeded", so a body with other fields must have one of a prediction's.
state: select(.urls or .model or has("output") or del(.id, .status, .error) == {}) | .status
pending: [starting, processing]
success: [succeeded]
# "aborted" passed its deadline before it started.
failure: [failed, canceled, aborted]
detail: .error
