# Wakes a program in a tmux pane when the feed has something new. From the repository's root:
#
#   go install ./cmd/pollkeeper
#   go run ./fixture &
#   tmux -L wake-example new-session -d -s consumer sh examples/wake-tmux/consumer.sh
#   pollkeeper run examples/wake-tmux/watch.yaml --config examples/wake-tmux/worker.yaml --state /tmp/wake-example
#
# In another terminal, "tmux -L wake-example attach" shows the pane.
kind: watch
id: stream
url: http://127.0.0.1:8901/stream
items: .items
poll:
  every: 2s
wake:
  sink: pane
  repoke_after: 1m
