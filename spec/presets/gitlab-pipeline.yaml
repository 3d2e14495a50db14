kind: wait
description: A GitLab CI pipeline
url: https://gitlab.com/api/v4/projects/PROJECT_ID/pipelines/PIPELINE_ID
# Many APIs say "status": "success", so a body with other fields must have one of a pipeline's.
state: select(.sha or .ref or del(.id, .status) == {}) | .status
pending: [created, waiting_for_resource, preparing, waiting_for_callback, pending, running, canceling]
# These wait for a manual job or a delayed one.
blocked: [manual, scheduled]
success: [success]
failure: [failed, canceled, skipped]
detail: .yaml_errors // .web_url
