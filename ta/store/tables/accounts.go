package tables

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Account is a user's row. The zero one stands for a name that has none.
type Account struct {
	Name  keys.Name `cbor:"1,keyasint"`
	Quota int64     `cbor:"2,keyasint"`
	// Ticket is the one link by which the first device may join.
	Ticket keys.Hash `cbor:"3,keyasint"`
	// Revocations counts those that have voided its join links.
	Revocations int       `cbor:"4,keyasint,omitempty"`
	Created     tism.Time `cbor:"5,keyasint"`
	// Inbox is the target on its card, which is slow to decode.
	Inbox target.ID `cbor:"6,keyasint,omitzero"`
	// Moved is where it has gone, if it has. Moves counts all that it has made.
	Moved keys.Address `cbor:"7,keyasint,omitempty"`
	Moves int          `cbor:"8,keyasint,omitempty"`
	// Disabled is since when it is. Removal is set while it is being removed.
	Disabled tism.Time `cbor:"9,keyasint,omitempty"`
	Removal  *Removal  `cbor:"10,keyasint,omitempty"`
}

// Joined reports whether it has had a first device.
func (a Account) Joined() bool { return a.Inbox != target.ID{} }

// Account returns the zero one for a name that has none.
func (tx *Tx) Account(name keys.Name) Account {
	a, _ := Accounts.Get(tx.Tx, kv.Word(name))
	return a
}

// exists reports whether it is an account that is not being removed.
func (a Account) exists() bool { return a.Name != "" && a.Removal == nil }

// User returns the account that the operator names.
func (tx *Tx) User(name keys.Name) (Account, error) {
	a := tx.Account(name)
	if !a.exists() {
		return a, NoUser(name)
	}
	return a, nil
}

// NoUser refuses a name that the operator has given.
func NoUser(name keys.Name) error {
	return wire.NotFound.Errorf("there is no user %.64s; `umsd user ls` lists them", name)
}

// Card returns that of a user who has joined.
func (tx *Tx) Card(name keys.Name) (target.Card, error) {
	card, ok := Cards.Get(tx.Tx, kv.Word(name))
	switch {
	case ok:
		return card, nil
	case tx.Account(name).exists():
		return card, wire.Unavailable.Errorf("%s has an account and has not joined it yet", name.At(tx.Domain))
	}
	return card, wire.NotFound.Errorf("there is no user %s at %s; check the spelling of %s", name, tx.Domain, name.At(tx.Domain))
}

// Describe returns an account as the operator sees it.
func (tx *Tx) Describe(a Account) wire.Account {
	described := wire.Account{Name: a.Name, Quota: a.Quota, Used: tx.AccountUsed(a.Name), Hosted: Vaults.Has(tx.Tx, kv.Word(a.Name))}
	described.Moved, described.Arriving = a.Moved, tx.Awaited(a.Name)
	described.Disabled, described.Removing = a.Disabled, a.Removal != nil
	for _, device := range tx.DevicesOf(a.Name) {
		described.Devices = append(described.Devices, device.Device)
	}
	return described
}

// Removal is how far the removal of an account has come. Its row is the last to go.
type Removal struct {
	Since tism.Time `cbor:"1,keyasint"`
	// Stage is a place in [erasure.erasures], and After one in that stage's table.
	Stage int    `cbor:"2,keyasint,omitempty"`
	After kv.Key `cbor:"3,keyasint,omitempty"`
	// Addresses were the account's, and its queued mail may still go out under them.
	Addresses  []keys.Address `cbor:"4,keyasint,omitempty"`
	DropQueued bool           `cbor:"5,keyasint,omitempty"`
}

// FormerAddresses returns those of an account that is being removed.
func (tx *Tx) FormerAddresses(name keys.Name) []keys.Address {
	if r := tx.Account(name).Removal; r != nil {
		return r.Addresses
	}
	return nil
}

// Ticket is the agent's half of a join link.
type Ticket struct {
	Account keys.Name `cbor:"1,keyasint"`
	Expires tism.Time `cbor:"2,keyasint"`
	// Maker is the device that made it; there is none for a first device's.
	Maker    keys.Public `cbor:"3,keyasint,omitzero"`
	Parcel   []byte      `cbor:"4,keyasint,omitempty"`
	SendOnly bool        `cbor:"5,keyasint,omitempty"`
	// UsedBy may ask again, in case it missed the answer. Nobody else may.
	UsedBy keys.Public `cbor:"6,keyasint,omitzero"`
	// Revocations is the account's count when it was made. The next voids it.
	Revocations int `cbor:"7,keyasint,omitempty"`
}

// Weight is what its account is charged for it.
func (t Ticket) Weight() int64 { return FollowWeight + int64(len(t.Parcel)) }

// DropTicket voids one, if it is there.
func (tx *Tx) DropTicket(hash keys.Hash) {
	if t, ok := Tickets.Get(tx.Tx, hash[:]); ok {
		Tickets.Delete(tx.Tx, hash[:])
		tx.Charge(Payer(t.Account), -t.Weight())
	}
}

// Vault returns the sealed secrets of a hosted account.
func (tx *Tx) Vault(name keys.Name) (wire.Vault, error) {
	vault, ok := Vaults.Get(tx.Tx, kv.Word(name))
	if !ok {
		return vault, wire.NotFound.Errorf("there is no hosted user %.64s; `umsd user ls` shows who is hosted", name)
	}
	return vault, nil
}

// Enabled refuses a disabled account.
func (tx *Tx) Enabled(name keys.Name) error {
	if tx.Account(name).Disabled != 0 {
		return wire.Disabled()
	}
	return nil
}
