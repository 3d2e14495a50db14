kind: watch
description: New and changed issues of a GitHub repository
# Without state=all, closing an issue hides it. Keep direction=desc: in ascending order, an edit during a walk makes it skip a row.
url: https://api.github.com/repos/OWNER/REPO/issues?state=all&sort=updated&direction=desc&per_page=100
headers: {Accept: application/vnd.github+json}
items: .
key: .id
updated: .updated_at
created: .created_at
since: {param: since}
order: newest_first
# The list includes pull requests. A select of your own replaces this one; "select: ." keeps them.
select: select(.pull_request | not)
