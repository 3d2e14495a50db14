# Follows the keys under /app/ in a local etcd, by POST, paging by key, and reports deletions. Ctrl-C ends it.
#
#   etcd &
#   go run ./cmd/pollkeeper run examples/watch-etcd.yaml --state .pollkeeper --fresh
#
# From another terminal:
#
#   etcdctl put /app/colour blue
#   etcdctl del /app/colour
kind: watch
id: etcd
url: http://127.0.0.1:2379/v3/kv/range
method: POST
read_only: true
# Keys are base64. /app0 is the first key after those that start with /app/.
body: '{key: ($page // ("/app/" | @base64)), range_end: ("/app0" | @base64), limit: 500}'
# An empty range has no kvs.
items: .kvs // if .header then [] else error("the response is no range") end
key: .key | @base64d
version: .mod_revision
select: '{value: (.value // "" | @base64d)}'
# The next page starts just after the last key.
page: {style: cursor, next: 'select(.more) | .kvs[-1].key | @base64d + "\u0000" | @base64'}
store: true
changes: [new, updated, deleted]
poll:
  every: 1s
