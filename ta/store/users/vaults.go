package users

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
)

// MaxPasswords bounds those of one account, all of which a login may try.
const MaxPasswords = 32

// AddHosted makes a hosted account, whole. Its quota must be set.
type AddHosted wire.AddHostedRequest

// Apply implements [store.Command].
func (c AddHosted) Apply(tx *tables.Tx) (wire.Nothing, error) {
	key := kv.Word(c.Name)
	if d, _ := tables.Devices.Get(tx.Tx, c.Device[:]); d.Account == c.Name && tables.Vaults.Has(tx.Tx, key) {
		return wire.Nothing{}, nil // The first answer was lost.
	}
	if err := vacant(tx, c.Name); err != nil {
		return wire.Nothing{}, err
	}
	if tables.Accounts.Has(tx.Tx, key) {
		return wire.Nothing{}, wire.Exists.Errorf("%s has an account that is not hosted, and a link to join it; choose another name", c.Name.At(tx.Domain))
	}
	tables.Accounts.Put(tx.Tx, key, tables.Account{Name: c.Name, Quota: c.Quota, Created: tx.Now})
	if err := found(tx, c.Name, &c.Founding); err != nil {
		return wire.Nothing{}, err
	}
	if _, err := enrol(tx, c.Name, wire.Device{Key: c.Device, Name: wire.HostedDevice}); err != nil {
		return wire.Nothing{}, err
	}
	return wire.Nothing{}, putVault(tx, c.Name, wire.Vault{Escrow: c.Vault.Escrow}, c.Vault.Passwords...)
}

// SetPassword adds a password, in place of any with its label.
type SetPassword wire.PasswordRequest

// Apply implements [store.Command].
func (c SetPassword) Apply(tx *tables.Tx) (wire.Nothing, error) {
	vault, err := tx.Vault(c.Name)
	if err != nil {
		return wire.Nothing{}, err
	}
	return wire.Nothing{}, putVault(tx, c.Name, vault, c.Password)
}

// RemovePassword removes the password with a label.
type RemovePassword wire.PasswordRequest

// Apply implements [store.Command].
func (c RemovePassword) Apply(tx *tables.Tx) (wire.Nothing, error) {
	vault, err := tx.Vault(c.Name)
	if err != nil {
		return wire.Nothing{}, err
	}
	had := len(vault.Passwords)
	if vault.Passwords = without(vault.Passwords, c.Password.Label); len(vault.Passwords) == had {
		return wire.Nothing{}, wire.NotFound.Errorf("%s has no password labelled %.64q; `umsd user password %[1]s --list` lists them", c.Name, c.Password.Label)
	}
	return wire.Nothing{}, putVault(tx, c.Name, vault)
}

func without(passwords []wire.Password, label string) []wire.Password {
	return slices.DeleteFunc(passwords, func(p wire.Password) bool { return p.Label == label })
}

func putVault(tx *tables.Tx, name keys.Name, vault wire.Vault, added ...wire.Password) error {
	for _, password := range added {
		password.Created = tx.Now
		if vault.Passwords = append(without(vault.Passwords, password.Label), password); len(vault.Passwords) > MaxPasswords {
			return wire.TooLarge.Errorf("an account may have %d passwords; remove one first", MaxPasswords)
		}
	}
	tables.Vaults.Put(tx.Tx, kv.Word(name), vault)
	return nil
}

// Vault returns the sealed secrets of a hosted account.
func Vault(s *store.Store, name keys.Name) (wire.Vault, error) {
	return store.Read(s, func(tx *tables.Tx) (wire.Vault, error) { return tx.Vault(name) })
}
