package store

import (
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// ticket is the agent's half of a join link.
type ticket struct {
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

func (t ticket) weight() int64 { return followWeight + int64(len(t.Parcel)) }

func (tx *tx) addTicket(hash keys.Hash, t ticket) {
	tickets.Put(tx.Tx, hash[:], t)
	tx.charge(payer(t.Account), t.weight())
	tx.schedule(t.Expires, endTicket, hash[:])
}

func (tx *tx) dropTicket(hash keys.Hash) {
	if t, ok := tickets.Get(tx.Tx, hash[:]); ok {
		tickets.Delete(tx.Tx, hash[:])
		tx.charge(payer(t.Account), -t.weight())
	}
}

// AddTicket lets a further device join the account of Maker.
type AddTicket struct {
	Maker Device
	wire.TicketRequest
}

func (c AddTicket) apply(tx *tx) (wire.Nothing, error) {
	t := ticket{Account: c.Maker.Account, Expires: tx.now.Add(deviceTicketLife), Maker: c.Maker.Key, Parcel: c.Parcel, SendOnly: c.SendOnly}
	a := tx.account(t.Account)
	t.Revocations = a.Revocations
	err := tx.afford(payer(t.Account), t.weight(), essential, yours)
	if err == nil && !tickets.Has(tx.Tx, c.TokenHash[:]) {
		tx.addTicket(c.TokenHash, t)
	}
	return wire.Nothing{}, err
}

// Welcome is what a device that has enrolled is told.
type Welcome struct {
	Device   Device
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

func (c Redeem) apply(tx *tx) (Welcome, error) {
	t, ok := tickets.Get(tx.Tx, c.TokenHash[:])
	maker, _ := devices.Get(tx.Tx, t.Maker[:])
	a := tx.account(t.Account)
	fresh, further := t.UsedBy == keys.Public{}, t.Maker != keys.Public{}
	switch {
	case !ok || t.Expires.Passed(tx.now) || further && (maker.Revoked != 0 || t.Revocations != a.Revocations):
		return Welcome{}, wire.Expired.Errorf("this join link has expired or was replaced; ask for a new one")
	case a.Disabled != 0:
		return Welcome{}, wire.Disabled()
	case a.Moved != "" || tx.awaited(a.Name):
		return Welcome{}, wire.Exists.Errorf("%s is kept for an account that is moving here; its owner gives this link to `ums move`", t.Account.At(tx.domain))
	case !fresh && t.UsedBy != c.Key:
		return Welcome{}, wire.Expired.Errorf("this join link has been used; for another device, run `ums device add` on the first")
	case further == (c.Founding != nil), !further && c.Founding.Card.Address != t.Account.At(tx.domain):
		return Welcome{}, wire.Invalid.Errorf("this request does not fit its join link")
	}
	if fresh && !further {
		if err := tx.found(t.Account, c.Founding); err != nil {
			return Welcome{}, err
		}
		tx.noteMoves(t.Account, c.Moves)
	}
	welcome, err := tx.enrol(t.Account, wire.Device{Key: c.Key, Name: c.Name, SendOnly: t.SendOnly})
	if err == nil && fresh {
		t.UsedBy = c.Key
		tickets.Put(tx.Tx, c.TokenHash[:], t)
	}
	welcome.Parcel = t.Parcel
	return welcome, err
}
