package grants

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"errors"
)

var errDamaged = errors.New("its row in pollkeeper_grants or pollkeeper_grant_keys is damaged")

// secret is a refresh token or a grant's key. Both are too random to guess, so a plain hash derives a key from them.
type secret string

// id names the secret's row without revealing it.
func (s secret) id() string {
	sum := sha256.Sum256([]byte("id:" + s))
	return hex.EncodeToString(sum[:])
}

func (s secret) aead() cipher.AEAD {
	key := sha256.Sum256([]byte("key:" + s))
	block, _ := aes.NewCipher(key[:])              // The size is valid.
	aead, _ := cipher.NewGCMWithRandomNonce(block) // The block is AES.
	return aead
}

func (s secret) seal(plain []byte) string {
	return hex.EncodeToString(s.aead().Seal(nil, nil, plain, nil))
}

func (s secret) open(sealed string) ([]byte, error) {
	data, err := hex.DecodeString(sealed)
	if err != nil {
		return nil, errDamaged
	}
	plain, err := s.aead().Open(nil, nil, data, nil)
	if err != nil {
		return nil, errDamaged
	}
	return plain, nil
}
