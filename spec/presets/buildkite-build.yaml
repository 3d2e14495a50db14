kind: wait
description: A Buildkite build
url: https://api.buildkite.com/v2/organizations/ORG/pipelines/PIPELINE/builds/NUMBER
# A build that stands at a block step keeps a state such as "passed", and sets blocked.
state: |
  select(has("blocked") or del(.id, .state) == {})
  | if .blocked and .state != "canceled" then "blocked" else .state end
pending: [creating, scheduled, running, failing, canceling, waiting, waiting_failed]
blocked: [blocked]
success: [passed]
failure: [failed, canceled, skipped, not_run]
progress: '.jobs | arrays | map(select(.type == "script")) | "\(map(select(.finished_at)) | length)/\(length) jobs finished"'
detail: .web_url
