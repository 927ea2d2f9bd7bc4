package record

import "example.org/ums/keys"

// Query asks for what is under a key in one form, so that no number of plain records
// can hide a signed one.
type Query struct {
	Key  Key  `cbor:"1,keyasint"`
	Form Form `cbor:"2,keyasint"`
	// Signer, if set, leaves out the records of all others.
	Signer keys.Public `cbor:"3,keyasint,omitzero"`
}

// Matches reports whether a slot is one that the query asks for.
func (q Query) Matches(slot Slot) bool {
	return slot.Key == q.Key && slot.Form == q.Form && (q.Signer == keys.Public{} || slot.Signer == q.Signer)
}
