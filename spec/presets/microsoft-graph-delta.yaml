kind: watch
description: Changes to a Microsoft Graph collection, by delta query
url: https://graph.microsoft.com/v1.0/COLLECTION/delta
# An expired token is a 410, or a 4xx with one of these codes. The collection is then read again, and only what differs is sent.
# A query that Graph does not support has the second code too. It is refused again after the restart, which ends the watch.
statuses: {410: restart}
classify: .error?.code? | strings | select(ascii_downcase | IN("syncstatenotfound", "request_unsupportedquery")) | "restart"
items: .value
key: .id
# A replay is dropped, as its value is the same. A deletion is sent as an item with "@removed".
version: .
# A page may be empty and still have a next link.
page: {style: url, next: '.["@odata.nextLink"]', resume: '.["@odata.deltaLink"]'}
