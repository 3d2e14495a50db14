# A worker's config. A spec names a credential, as in "credential: ci"; only the worker reads
# its secret, when a request needs it, and sends it only to the credential's origins.
#
#   go run ./worker --config examples/worker.config.yaml
#
# The worker reads this file again on SIGHUP.
credentials:
  ci:
    origins: ["https://ci.example.com"]
    bearer: {env: CI_TOKEN}
  github:
    origins: ["https://api.github.com"]
    bearer: {command: [gh, auth, token]}
  exports:
    origins: ["https://exports.example.com"]
    header: {name: X-Api-Key, file: exports.key} # a path starts from this file's folder
  reports:
    origins: ["https://reports.example.com"]
    query: {name: api_key, env: REPORTS_KEY}
  builds:
    origins: ["https://builds.example.com"]
    basic: {user: bot, env: BUILDS_PASSWORD}
  hooks:
    origins: ["https://hooks.example.com"]
    signing: {env: WEBHOOK_SECRET}

# A watch names one, as in "deliver: {sink: archive}".
sinks:
  archive: {file: events.ndjson}
  import: {command: [./import, --quiet]}

# For watches with "store: true". Workers on several machines share {postgres: {env: DATABASE_URL}}.
store: {sqlite: pollkeeper.db}

# Hosts or CIDRs. Link-local addresses are denied by default.
network:
  deny: [10.0.0.0/8]
