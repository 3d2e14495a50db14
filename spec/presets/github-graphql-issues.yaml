kind: watch
description: New and changed issues of a GitHub repository, with the fields of your choice
# fields are those to ask for besides id, createdAt and updatedAt.
url: https://api.github.com/graphql?owner=OWNER&name=REPO&fields=number+title+url+state+author{login}
method: POST
read_only: true
body: |
  {
    query: "query($owner: String!, $name: String!, $after: String, $filter: IssueFilters) {
      repository(owner: $owner, name: $name) {
        issues(first: 100, after: $after, filterBy: $filter, orderBy: {field: UPDATED_AT, direction: DESC}) {
          nodes { id createdAt updatedAt \(.fields) }
          pageInfo { hasNextPage endCursor } } } }",
    variables: {owner, name, after: $page, filter: (if $since then {since: $since} else {} end)}
  }
# An error is a 200, perhaps with a part of the data. A mistake in the query has extensions.code, and a timeout has only a message.
classify: |
  select($status == 200 and (.errors? // []) != [])
  | if any(.errors[]; .type | IN("RATE_LIMITED", "RATE_LIMIT")) then "retry"
    elif any(.errors[]; .type == "INVALID_CURSOR_ARGUMENTS") then "restart"
    elif any(.errors[]; .extensions.code or (.type | IN("NOT_FOUND", "FORBIDDEN", "INSUFFICIENT_SCOPES", "MAX_NODE_LIMIT_EXCEEDED"))) then "fatal"
    else "retry" end
items: .data.repository.issues.nodes // error("the response has no issues")
key: .id
updated: .updatedAt
created: .createdAt
order: newest_first
page: {style: cursor, next: .data.repository.issues.pageInfo.endCursor, more: .data.repository.issues.pageInfo.hasNextPage}
