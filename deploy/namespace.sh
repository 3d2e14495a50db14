#!/bin/sh
# Creates the namespace "default" at TEMPORAL_ADDRESS. Safe to run again.
set -eu

# Receipts and checkpoints are read from ended runs, so keep those for years.
retention=3650d

ensure_namespace() {
	temporal operator namespace describe --namespace default >/dev/null 2>&1 ||
		temporal operator namespace create --namespace default --retention "$retention"
}

# The port opens before the server answers, and a new namespace takes a moment
# to reach the server's caches.
for _ in $(seq 60); do
	if ensure_namespace && temporal workflow count --namespace default >/dev/null; then
		exit 0
	fi
	sleep 2
done
echo "Temporal at $TEMPORAL_ADDRESS did not become ready" >&2
exit 1
