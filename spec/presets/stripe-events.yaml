kind: watch
description: The events of a Stripe account
url: https://api.stripe.com/v1/events?limit=100
items: .data
key: .id
updated: .created
# Events are kept for 30 days; a longer gap gives a warning.
since: {param: "created[gte]", format: unix, max_age: 30d}
# starting_after leads to older events, so it pages within a poll and cannot be where the next one starts.
order: newest_first
page: {style: cursor, param: starting_after, next: ".data[-1].id", more: .has_more}
