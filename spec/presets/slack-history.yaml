kind: watch
description: New messages in a Slack channel, without thread replies
# Apps distributed outside the Marketplace get 15 messages a request and one request a minute; Retry-After paces them.
url: https://slack.com/api/conversations.history?limit=200 # add channel=CHANNEL_ID
# An error is a 200 with ok: false.
classify: |
  objects | select(.ok == false)
  | if .error | IN("ratelimited", "internal_error", "fatal_error", "service_unavailable", "request_timeout",
      "team_added_to_org", "org_login_required") then "retry"
    elif .error == "invalid_cursor" then "restart"
    else "fatal" end
items: .messages
# ts is decimal text, and as a number would lose digits.
key: .ts
# Rounded up, no listed message is older than the overlap, so a walk reads every page in whichever order they come.
updated: .ts | tonumber | ceil
since: {param: oldest, format: unix}
order: newest_first
# The cursor decides where a walk ends. has_more only exposes a page that promises more and gives no cursor.
page: {style: cursor, param: cursor, next: .response_metadata.next_cursor, more: .has_more // null}
