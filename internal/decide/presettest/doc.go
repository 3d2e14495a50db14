// Package presettest holds only tests, which run each preset through the wait and feed state machines.
package presettest
