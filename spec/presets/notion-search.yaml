kind: watch
description: New and changed pages and data sources that are shared with a Notion integration
# query is a part of the title.
url: https://api.notion.com/v1/search?query=
method: POST
read_only: true
headers: {Notion-Version: "2025-09-03"}
# Search has no filter by time, so the sort is what lets a poll stop early.
body: |
  {page_size: 100, sort: {timestamp: "last_edited_time", direction: "descending"}, query, start_cursor: $page}
  | del(.[] | select(. == null or . == ""))
items: .results
key: .id
updated: .last_edited_time
created: .created_time
# Times are rounded down to the minute, so the content is the version. A file's link is signed anew on each read, and is left out of it.
version: walk(if type == "object" and has("expiry_time") then .url | tostring | split("?")[0] else . end)
# The search index lags behind edits.
since: {overlap: 15m}
order: newest_first
# A search that reaches Notion's limit on results has has_more: false, and must not pass for the whole list.
page: {style: cursor, next: .next_cursor, more: .has_more or .request_status.type == "incomplete"}
