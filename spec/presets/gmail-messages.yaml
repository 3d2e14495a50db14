kind: watch
description: New messages in a Gmail mailbox, each fetched in full
url: https://gmail.googleapis.com/gmail/v1/users/me/messages?maxResults=100 # add q=SEARCH or labelIds=INBOX
# A rate limit may be a 403.
classify: select(any(.error?.errors?[]?.reason; IN("rateLimitExceeded", "userRateLimitExceeded", "dailyLimitExceeded"))) | "retry"
# An empty list has no messages field.
items: .messages // if .resultSizeEstimate then [] else error("the response is no list of messages") end
key: .id
# The list gives no times, so the end of each window is the watermark. Dates in q would be read as Pacific time; epoch seconds are exact.
since: {param: q, template: "after:{since} before:{until}", format: unix, window: 31d, max_age: 30d, overlap: 15m}
order: newest_first
page: {style: cursor, param: pageToken, next: .nextPageToken, by_position: false}
expand: {url: '"messages/\(.id | @uri)"'}
