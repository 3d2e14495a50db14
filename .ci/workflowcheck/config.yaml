# False alarms. Each entry clears one function, and everything else that its callers do is still checked.
decls:
  # Sorts the keys before anything sees them. A bare maps.Keys is still reported.
  github.com/pollkeeper/pollkeeper/spec.sortedKeys: false

  # Reads the call stack only to word a panic. Every setter of reflect.Value reaches it, and so do
  # encoding/json and the spec's decoder.
  reflect.valueMethodName: false

  # Their channels only lend out buffers, and their logging and random padding are off. Another release may
  # give other bytes, so a workflow records each decision that rests on a compressed size.
  (*github.com/klauspost/compress/zstd.Encoder).EncodeAll: false
  (*github.com/klauspost/compress/zstd.Decoder).DecodeAll: false

  # Merges objects key by key in map order. The result is decoded into a struct, where order is lost.
  github.com/evanphx/json-patch/v5.MergePatch: false

  # Sorts the keys before it writes any.
  (*github.com/itchyny/gojq.encoder).encodeObject: false
