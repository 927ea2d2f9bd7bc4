package target

import (
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// Custody says that a home has an entry on disk, with whatever its target's
// strategy asks of the body.
type Custody struct {
	Version keys.Version `cbor:"0,keyasint"`
	Target  ID           `cbor:"1,keyasint"`
	Entry   EntryID      `cbor:"2,keyasint"`
	Home    keys.Domain  `cbor:"3,keyasint"`
	Time    tism.Time    `cbor:"4,keyasint"`
}

// Receipt is custody signed by the home's key.
type Receipt struct {
	Custody   `cbor:"1,keyasint"`
	Signature keys.Signature `cbor:"2,keyasint"`
}

// SignReceipt is how a home answers an entry that it has committed.
func SignReceipt(signer keys.Signer, home keys.Domain, entry Header, now tism.Time) Receipt {
	custody := Custody{Version: keys.Current, Target: entry.Target, Entry: entry.ID(), Home: home, Time: now}
	return Receipt{custody, signer.Sign("receipt", codec.Encode(custody))}
}

// Verify checks that home, whose key is given, signed for this entry.
func (r Receipt) Verify(key keys.Public, home keys.Domain, entry Header) error {
	if r.Version.Check() != nil || r.Home != home || r.Target != entry.Target || r.Entry != entry.ID() {
		return mismatch("a receipt for something else")
	}
	return key.Verify("receipt", codec.Encode(r.Custody), r.Signature)
}

// UnmarshalCBOR accepts only the one encoding of a receipt.
func (r *Receipt) UnmarshalCBOR(data []byte) error {
	type plain Receipt
	return codec.DecodeChecked(data, (*plain)(r), func() error { return r.Version.Check() })
}
