package users

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

func addTicket(tx *tables.Tx, hash keys.Hash, t tables.Ticket) {
	tables.Tickets.Put(tx.Tx, hash[:], t)
	tx.Charge(tables.Payer(t.Account), t.Weight())
	tx.Schedule(t.Expires, tables.EndTicket, hash[:])
}

// AddTicket lets a further device join the account of Maker.
type AddTicket struct {
	Maker tables.Device
	wire.TicketRequest
}

// Apply implements [store.Command].
func (c AddTicket) Apply(tx *tables.Tx) (wire.Nothing, error) {
	t := tables.Ticket{Account: c.Maker.Account, Expires: tx.Now.Add(DeviceTicketLife), Maker: c.Maker.Key, Parcel: c.Parcel, SendOnly: c.SendOnly}
	a := tx.Account(t.Account)
	t.Revocations = a.Revocations
	err := tx.Afford(tables.Payer(t.Account), t.Weight(), tables.Essential, tables.Yours)
	if err == nil && !tables.Tickets.Has(tx.Tx, c.TokenHash[:]) {
		addTicket(tx, c.TokenHash, t)
	}
	return wire.Nothing{}, err
}

// Welcome is what a device that has enrolled is told.
type Welcome struct {
	Device   tables.Device
	Identity keys.Identity
	Parcel   []byte
}

// Redeem enrols a device by a join link.
type Redeem struct {
	TokenHash keys.Hash
	Key       keys.Public
	Name      string
	Founding  *wire.Founding
	// Moves have been verified.
	Moves target.Moves
}

// Apply implements [store.Command].
func (c Redeem) Apply(tx *tables.Tx) (Welcome, error) {
	t, ok := tables.Tickets.Get(tx.Tx, c.TokenHash[:])
	maker, _ := tables.Devices.Get(tx.Tx, t.Maker[:])
	a := tx.Account(t.Account)
	fresh, further := t.UsedBy == keys.Public{}, t.Maker != keys.Public{}
	switch {
	case !ok || t.Expires.Passed(tx.Now) || further && (maker.Revoked != 0 || t.Revocations != a.Revocations):
		return Welcome{}, wire.Expired.Errorf("this join link has expired or was replaced; ask for a new one")
	case a.Disabled != 0:
		return Welcome{}, wire.Disabled()
	case a.Moved != "" || tx.Awaited(a.Name):
		return Welcome{}, wire.Exists.Errorf("%s is kept for an account that is moving here; its owner gives this link to `ums move`", t.Account.At(tx.Domain))
	case !fresh && t.UsedBy != c.Key:
		return Welcome{}, wire.Expired.Errorf("this join link has been used; for another device, run `ums device add` on the first")
	case further == (c.Founding != nil), !further && c.Founding.Card.Address != t.Account.At(tx.Domain):
		return Welcome{}, wire.Invalid.Errorf("this request does not fit its join link")
	}
	if fresh && !further {
		if err := found(tx, t.Account, c.Founding); err != nil {
			return Welcome{}, err
		}
		tx.NoteMoves(t.Account, c.Moves)
	}
	welcome, err := enrol(tx, t.Account, wire.Device{Key: c.Key, Name: c.Name, SendOnly: t.SendOnly})
	if err == nil && fresh {
		t.UsedBy = c.Key
		tables.Tickets.Put(tx.Tx, c.TokenHash[:], t)
	}
	welcome.Parcel = t.Parcel
	return welcome, err
}
