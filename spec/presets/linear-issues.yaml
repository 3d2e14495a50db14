kind: watch
description: New and changed issues of a Linear workspace
# team is a team's key, such as ENG. fields are those to ask for besides id, createdAt and updatedAt.
url: https://api.linear.app/graphql?team=&fields=identifier+title+url+priority+archivedAt+state{name+type}+assignee{name}
method: POST
read_only: true
# Without includeArchived, archiving an issue hides it.
body: |
  {
    query: "query($after: String, $filter: IssueFilter) {
      issues(first: 100, after: $after, filter: $filter, orderBy: updatedAt, includeArchived: true) {
        nodes { id createdAt updatedAt \(.fields) }
        pageInfo { hasNextPage endCursor } } }",
    variables: {after: $page, filter: (
      if $since then {updatedAt: {gte: $since}} else {} end + if .team != "" then {team: {key: {eq: .team}}} else {} end)}
  }
# A rate limit is a 400, and an error may come in a 200 beside a part of the data.
classify: |
  [.errors?[]?.extensions | .code, .type | strings | ascii_downcase] as $kinds
  | def among(names): any($kinds[]; IN(names));
    if (.errors? // []) == [] or $status >= 500 or $status == 429 then null
    elif among("ratelimited") then "retry"
    elif among("authentication_error", "authentication error") then "reauthenticate"
    elif $status != 200 then null
    elif among("forbidden", "feature not accessible", "invalid input", "user error", "graphql error") then "fatal"
    else "retry" end
items: .data.issues.nodes // error("the response has no issues")
key: .id
updated: .updatedAt
created: .createdAt
order: newest_first
page: {style: cursor, next: .data.issues.pageInfo.endCursor, more: .data.issues.pageInfo.hasNextPage}
