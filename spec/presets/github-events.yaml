kind: watch
description: The events of a GitHub repository, organisation or user
# GitHub lists 300 events at most: more than that between two polls cannot be read.
url: https://api.github.com/repos/OWNER/REPO/events?per_page=100
headers: {Accept: application/vnd.github+json}
items: .
key: .id
updated: .created_at
order: newest_first
# Events appear up to 6 hours late, behind ones that were already read. The overlap is longer than any
# listed event is old, so a page of known ones never ends a walk.
since: {overlap: 90d}
