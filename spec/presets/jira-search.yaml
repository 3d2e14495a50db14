kind: watch
description: New and changed Jira Cloud issues that match a JQL query
# jql is a condition with no ORDER BY. fields are those to return besides created and updated.
url: https://SITE.atlassian.net/rest/api/3/search/jql?jql=JQL&fields=summary,status,assignee,priority,issuetype
method: POST
read_only: true
# JQL reads a quoted time in the user's time zone, and only to the minute. A bare number is epoch milliseconds, which has neither fault.
body: |
  {
    jql: "(\(.jql))\(if $since then " AND updated >= \($since)" else "" end) ORDER BY updated DESC",
    fields: (["created", "updated"] + (.fields | split(","))),
    maxResults: 100
  } + if $page then {nextPageToken: $page} else {} end
# With an expired token, Jira searches as an anonymous user and answers 200 with no issues.
classify: $headers["x-seraph-loginreason"] // "" | select(test("FAILED|DENIED")) | "reauthenticate"
items: .issues
# An issue's key changes when it moves to another project.
key: .id
updated: .fields.updated
created: .fields.created
# The search index lags behind edits.
since: {format: unix_ms, overlap: 15m}
order: newest_first
# The token decides where a walk ends. isLast only exposes a page that promises more and gives no token.
page: {style: cursor, next: .nextPageToken, more: .isLast == false or .nextPageToken != null}
