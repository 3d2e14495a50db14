# The sink types one fixed line. Never type an API's text into a pane: whatever runs there would take it
# as the user's own commands. The program reads the events from the inbox, as data.
sinks:
  pane:
    command: [tmux, -L, wake-example, send-keys, -t, "=consumer:", "New events are in the inbox.", Enter]
