# False alarms. Each entry clears one function, and everything else that its callers do is still checked.
decls:
  # Sorts the keys before anything sees them. A bare maps.Keys is still reported.
  github.com/pollkeeper/pollkeeper/spec.sortedKeys: false

  # Reads the call stack only to word a panic. Every setter of reflect.Value reaches it, and so do
  # encoding/json and the spec's decoder.
  reflect.valueMethodName: false
