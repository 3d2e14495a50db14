package credential

import (
	"maps"
	"slices"
	"sync"
)

// Keyring carries what secrets have learnt from one config of a worker to the next: access tokens, commands' output,
// and refresh tokens that are not yet saved. The zero value is ready, and it is safe for concurrent use.
type Keyring struct {
	mu      sync.Mutex
	secrets map[string]Secret // These are by the credential's name.
	// rotations are by the refresh token's file. None is dropped, since it may hold the only copy of a token.
	rotations map[string]*rotation
}

// Adopt gives each credential the secret that its name had before, if that comes from the same place.
// The credentials must not be in use yet.
func (k *Keyring) Adopt(credentials map[string]*Credential) {
	k.mu.Lock()
	defer k.mu.Unlock()
	secrets := make(map[string]Secret, len(credentials))
	for name, c := range credentials {
		if old := k.secrets[name]; sameSource(old, c.secret) {
			c.secret = old
		} else if tokens, ok := c.secret.(*accessToken); ok {
			k.carryOver(old, tokens)
		}
		secrets[name] = c.secret
	}
	k.secrets = secrets
}

// carryOver gives a new or changed OAuth2 client the parts that have stayed the same.
func (k *Keyring) carryOver(old Secret, tokens *accessToken) {
	if old, ok := old.(*accessToken); ok && sameSource(old.client.Secret, tokens.client.Secret) {
		tokens.client.Secret = old.client.Secret
	}
	switch file := tokens.client.RefreshFile; {
	case file == "":
	case k.rotations[file] != nil:
		tokens.rotation = k.rotations[file]
	case k.rotations == nil:
		k.rotations = map[string]*rotation{file: tokens.rotation}
	default:
		k.rotations[file] = tokens.rotation
	}
}

// Settle waits for every refresh in flight, also one of a credential that has since been removed.
func (k *Keyring) Settle() {
	k.mu.Lock()
	rotations := slices.Collect(maps.Values(k.rotations))
	k.mu.Unlock()
	for _, r := range rotations {
		r.settle()
	}
}

// sameSource reports whether two secrets come from the same place. Functions cannot be compared, so they never do.
func sameSource(a, b Secret) bool {
	switch a := a.(type) {
	case Env, None:
		return a == b
	case *file:
		b, ok := b.(*file)
		return ok && a.path == b.path
	case *command:
		b, ok := b.(*command)
		return ok && slices.Equal(a.argv, b.argv)
	case *accessToken:
		b, ok := b.(*accessToken)
		return ok && a.client.request() == b.client.request() && a.client.RefreshFile == b.client.RefreshFile &&
			sameSource(a.client.Secret, b.client.Secret)
	}
	return false
}
