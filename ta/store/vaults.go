package store

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// maxPasswords bounds those of one account, all of which a login may try.
const maxPasswords = 32

// AddHosted makes a hosted account, whole. Its quota must be set.
type AddHosted wire.AddHostedRequest

func (c AddHosted) apply(tx *tx) (wire.Nothing, error) {
	key := kv.Word(c.Name)
	if d, _ := devices.Get(tx.Tx, c.Device[:]); d.Account == c.Name && vaults.Has(tx.Tx, key) {
		return wire.Nothing{}, nil // The first answer was lost.
	}
	if err := tx.vacant(c.Name); err != nil {
		return wire.Nothing{}, err
	}
	if accounts.Has(tx.Tx, key) {
		return wire.Nothing{}, wire.Exists.Errorf("%s has an account that is not hosted, and a link to join it; choose another name", c.Name.At(tx.domain))
	}
	accounts.Put(tx.Tx, key, account{Name: c.Name, Quota: c.Quota, Created: tx.now})
	if err := tx.found(c.Name, &c.Founding); err != nil {
		return wire.Nothing{}, err
	}
	if _, err := tx.enrol(c.Name, wire.Device{Key: c.Device, Name: wire.HostedDevice}); err != nil {
		return wire.Nothing{}, err
	}
	return wire.Nothing{}, tx.putVault(c.Name, wire.Vault{Escrow: c.Vault.Escrow}, c.Vault.Passwords...)
}

// SetPassword adds a password, in place of any with its label.
type SetPassword wire.PasswordRequest

func (c SetPassword) apply(tx *tx) (wire.Nothing, error) {
	vault, err := tx.vault(c.Name)
	if err != nil {
		return wire.Nothing{}, err
	}
	return wire.Nothing{}, tx.putVault(c.Name, vault, c.Password)
}

// RemovePassword removes the password with a label.
type RemovePassword wire.PasswordRequest

func (c RemovePassword) apply(tx *tx) (wire.Nothing, error) {
	vault, err := tx.vault(c.Name)
	if err != nil {
		return wire.Nothing{}, err
	}
	had := len(vault.Passwords)
	if vault.Passwords = without(vault.Passwords, c.Password.Label); len(vault.Passwords) == had {
		return wire.Nothing{}, wire.NotFound.Errorf("%s has no password labelled %.64q; `umsd user password %[1]s --list` lists them", c.Name, c.Password.Label)
	}
	return wire.Nothing{}, tx.putVault(c.Name, vault)
}

func without(passwords []wire.Password, label string) []wire.Password {
	return slices.DeleteFunc(passwords, func(p wire.Password) bool { return p.Label == label })
}

func (tx *tx) putVault(name keys.Name, vault wire.Vault, added ...wire.Password) error {
	for _, password := range added {
		password.Created = tx.now
		if vault.Passwords = append(without(vault.Passwords, password.Label), password); len(vault.Passwords) > maxPasswords {
			return wire.TooLarge.Errorf("an account may have %d passwords; remove one first", maxPasswords)
		}
	}
	vaults.Put(tx.Tx, kv.Word(name), vault)
	return nil
}

// Vault returns the sealed secrets of a hosted account.
func (s *Store) Vault(name keys.Name) (wire.Vault, error) {
	return read(s, func(tx *tx) (wire.Vault, error) { return tx.vault(name) })
}

func (tx *tx) vault(name keys.Name) (wire.Vault, error) {
	vault, ok := vaults.Get(tx.Tx, kv.Word(name))
	if !ok {
		return vault, wire.NotFound.Errorf("there is no hosted user %.64s; `umsd user ls` shows who is hosted", name)
	}
	return vault, nil
}
