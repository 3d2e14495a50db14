#!/bin/sh
# A costly consumer in miniature: it does nothing until a line is typed, and then empties the inbox.
echo "Waiting for a poke."
while read -r _; do
	pollkeeper inbox stream --ack --state /tmp/wake-example
done
