kind: watch
description: Changes to a Microsoft Graph collection, by delta query
url: https://graph.microsoft.com/v1.0/COLLECTION/delta
# An expired token is a 410, or a 4xx with this code. The collection is then read again, and only what differs is sent.
statuses: {410: restart}
classify: .error?.code? | strings | select(ascii_downcase == "syncstatenotfound") | "restart"
items: .value
key: .id
# A replay is dropped, as its value is the same. A deletion is sent as an item with "@removed".
version: .
# A page may be empty and still have a next link.
page: {style: url, next: '.["@odata.nextLink"]', resume: '.["@odata.deltaLink"]'}
