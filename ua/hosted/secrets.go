// Package hosted runs user agents inside a server, for people who have only a
// mail client.
//
// [Add] makes such an account. Its secrets are in the server's store, sealed once
// under each app password and once to the organisation's recovery key, and the
// server keeps nothing that opens either. A [Host] has them in memory from a
// login until the account's mail has left and its last login has closed. With the
// organisation's phrase, [Recover] opens an account whose passwords are lost.
package hosted

import (
	"context"
	"path/filepath"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/keyring"
)

// The labels under which secrets are sealed. The account's name is the context,
// so that no seal can be moved to another account.
const (
	passwordSeal keys.Label = "hosted password"
	escrowSeal   keys.Label = "hosted escrow"
)

// hostedDir, in a data directory, has a directory for each account.
const hostedDir = "hosted"

// cacheDir returns where, in a data directory, an account has its sealed cache.
func cacheDir(dir string, name keys.Name) string { return filepath.Join(dir, hostedDir, string(name)) }

// secrets are what a password opens.
type secrets struct {
	Account keys.Account `cbor:"1,keyasint"`
	Device  keys.Secret  `cbor:"2,keyasint"`
}

// escrow is what the recovery key opens. With the account's own phrase, it can
// be handed over to its user's devices.
type escrow struct {
	Secrets secrets     `cbor:"1,keyasint"`
	Phrase  keys.Phrase `cbor:"2,keyasint"`
}

// newPassword returns a fresh password, and the secrets under it.
func (s secrets) newPassword(name keys.Name, label string) (keys.Password, wire.Password) {
	password := keys.NewPassword()
	return password, wire.Password{Label: label, Sealed: password.Secret().Cipher(passwordSeal).Seal(codec.Encode(s), []byte(name))}
}

// decoy is tried in place of a vault's passwords if it has none.
var decoy = []wire.Password{{Sealed: keys.Secret{}.Cipher(passwordSeal).Seal(codec.Encode(secrets{}), nil)}}

// unlock tries a password on each seal of a vault, and returns the one that it opens.
func unlock(vault wire.Vault, name keys.Name, password keys.Password) (s secrets, seal []byte, ok bool) {
	cipher, passwords := password.Secret().Cipher(passwordSeal), vault.Passwords
	if len(passwords) == 0 {
		passwords = decoy
	}
	for _, each := range passwords {
		if plain, err := cipher.Open(each.Sealed, []byte(name)); err == nil && codec.DecodeLoose(plain, &s) == nil {
			return s, each.Sealed, true
		}
	}
	return secrets{}, nil, false
}

// holds reports whether a seal is still in a vault.
func holds(vault wire.Vault, seal []byte) bool {
	return slices.ContainsFunc(vault.Passwords, func(p wire.Password) bool { return slices.Equal(p.Sealed, seal) })
}

// ring completes the secrets with what the server knows.
func (s secrets) ring(ctx context.Context, operator wire.Caller, name keys.Name) (keyring.Ring, error) {
	hosting, err := wire.Organisation.Call(ctx, operator, wire.Nothing{})
	if err != nil {
		return keyring.Ring{}, err
	}
	certificate, err := wire.Certify.Call(ctx, operator, name)
	return keyring.Ring{
		Version: keys.Current, Agent: hosting.Agent, Device: s.Device, Name: wire.HostedDevice, Restored: hosting.Restored,
		Certificate: certificate, Share: keyring.Share{Account: s.Account, Voice: s.Account.Voice()},
	}, err
}
