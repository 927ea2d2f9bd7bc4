package keyring

import (
	"bytes"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

// FullShare derives what a full device has in a generation, which is 1 or later.
func FullShare(root keys.Root, generation keys.Generation) (share Share, identity keys.Identity) {
	share.Account, identity = root.Account(generation)
	share.Voice = share.Account.Voice()
	for g := keys.Generation(1); g < generation; g++ {
		account, _ := root.Account(g)
		share.Former = append(share.Former, account)
	}
	return share, identity
}

// Equal reports whether two shares have the same secrets.
func (s Share) Equal(other Share) bool { return bytes.Equal(codec.Encode(s), codec.Encode(other)) }

// Voices returns the present voice, and then those that it has replaced.
func (s Share) Voices() []keys.Secret {
	voices := append([]keys.Secret{s.Voice}, s.FormerVoices...)
	for _, account := range s.Former {
		voices = append(voices, account.Voice())
	}
	return voices
}

// Generation returns that of the keys which the device uses.
func (r Ring) Generation() keys.Generation { return r.Certificate.Identity.Generation }
