package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyLoopbackAddressesParse(t *testing.T) {
	for address, want := range map[string]string{
		"localhost:7233": "127.0.0.1:7233",
		"127.0.0.1:0":    "127.0.0.1:0",
		"[::1]:7233":     "[::1]:7233",
	} {
		got, err := parseLoopback(address)
		assert.NoError(t, err)
		assert.Equal(t, want, got.String())
	}
	for _, address := range []string{":7233", "0.0.0.0:7233", "[::]:7233", "192.0.2.1:7233", "example.com:7233"} {
		_, err := parseLoopback(address)
		assert.ErrorContains(t, err, "must be loopback", address)
	}
}
