kind: watch
description: The system log of an Okta organisation
# Only an ascending query without "until" is a polling one, which misses no late event.
url: https://ORG.okta.com/api/v1/logs?sortOrder=ASCENDING&limit=200
headers: {Accept: application/json}
items: .
key: .uuid
updated: .published
# Sent only with a start time or after a restart. Without it Okta begins 7 days back.
# Events are kept for 90 days, and a time more than 180 days back is refused.
since: {param: since, max_age: 90d}
# There is always a next link. An empty page ends the poll, and the next poll starts at its link.
page: {style: link, resume: $next}
