package outbox

import "example.org/ums/tism"

// Stranded is a delivery that could not leave, with all that another cache of the
// same device needs to go on with it, apart from a large body.
type Stranded struct {
	Delivery Delivery `cbor:"1,keyasint"`
	// TISM is nil for a retraction.
	TISM *tism.TISM `cbor:"2,keyasint,omitempty"`
}

// Strand returns a delivery in that form, or false if it is not here.
func (tx Tx) Strand(ref Ref) (s Stranded, ok bool) {
	s.Delivery, ok = tx.Delivery(ref)
	if t, kept := tx.TISM(ref.Message); kept {
		s.TISM = t
	}
	return s, ok
}

// Refloat puts it back in the outbox.
func (tx Tx) Refloat(s Stranded) {
	tx.Retain(s.Delivery.key(), s.TISM)
	tx.save(s.Delivery)
}
