#!/bin/sh
# Creates the namespace "default" at TEMPORAL_ADDRESS, with Pollkeeper's search attributes. Safe to run again.
set -eu

# Receipts and checkpoints are read from ended runs, so keep those for years.
retention=3650d

ensure_namespace() {
	temporal operator namespace describe --namespace default >/dev/null 2>&1 ||
		temporal operator namespace create --namespace default --retention "$retention"
}

attributes="PollkeeperKind PollkeeperClass PollkeeperOutcome PollkeeperOrigin"

# A workflow that sets an attribute is stuck until the server knows it, so search by each.
ensure_attributes() {
	for name in $attributes; do
		temporal operator search-attribute create --namespace default --name "$name" --type Keyword >/dev/null || return
	done
	for name in $attributes; do
		temporal workflow count --namespace default --query "$name = 'any'" >/dev/null || return
	done
}

# The port opens before the server answers, and a new namespace takes a moment
# to reach the server's caches.
for _ in $(seq 60); do
	if ensure_namespace && ensure_attributes; then
		exit 0
	fi
	sleep 2
done
echo "Temporal at $TEMPORAL_ADDRESS did not become ready" >&2
exit 1
