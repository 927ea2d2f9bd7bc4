package wire

import (
	"example.org/ums/keys"
	"example.org/ums/target"
)

// GatewayName is the name, at an agent's own domain, under which its gateway
// signs. No account may have it.
const GatewayName keys.Name = "mailer-daemon"

// The operations that tie ums to internet mail, and to mail from elsewhere.
var (
	// Postage tells a device how its user may write to the internet.
	Postage = Op[Nothing, Terms]{"postage", quick}
	// Licence returns the agent's consent to a device's user sending as one of the
	// further addresses in their terms, by which readers tell that from a forgery.
	Licence = Op[keys.Address, keys.Signature]{"licence", quick}
	// Expand returns the users that an address stands for, if it is a shared
	// one or at a further domain, and [Unavailable] while none of them has
	// joined. For any other it gives [NotFound].
	Expand = Op[keys.Address, []keys.Address]{"expand", quick}
	// Admit puts items straight into targets here, all of them or none, and
	// queues nothing. The reply comes once they are on disk, and says of each
	// whether it was new.
	Admit = Op[Admission, Admitted]{"admit", quick}
	// Marked says of each mark whether a post that was admitted to the target
	// with it is still there.
	Marked = Op[MarkedRequest, []bool]{"marked", quick}
)

// Terms are those on which one user sends.
type Terms struct {
	// Addresses are all that they may send as, their account's first.
	Addresses []keys.Address `cbor:"1,keyasint"`
	// Domains are the agent's, its own first.
	Domains []keys.Domain `cbor:"2,keyasint"`
	// Gateway is what to seal internet mail to. Without it, none goes out.
	Gateway *target.Route `cbor:"3,keyasint,omitempty"`
	// MaxSize bounds internet mail, in bytes.
	MaxSize int64 `cbor:"4,keyasint,omitempty"`
	// Migrating says that names unknown at these domains go to an old server.
	Migrating bool `cbor:"5,keyasint,omitempty"`
}

// Admission is items for a device's own targets or, from the operator, for any.
type Admission struct {
	Items []MarkedItem `cbor:"1,keyasint"`
	// Internet, from the operator, charges them to the share of each quota that
	// internet mail may take.
	Internet bool `cbor:"2,keyasint,omitempty"`
}

// MarkedItem is an item that is passed over if its mark is in use in its target.
// That is how an import can be repeated by someone who cannot read what is there.
type MarkedItem struct {
	Item target.Item `cbor:"1,keyasint"`
	Mark keys.Hash   `cbor:"2,keyasint,omitzero"`
}

// Admitted confirms an admission.
type Admitted struct {
	New     []bool `cbor:"1,keyasint"`
	Witness Cursor `cbor:"2,keyasint"`
}

// MarkedRequest has up to [MaxItems] marks.
type MarkedRequest struct {
	Target target.ID   `cbor:"1,keyasint"`
	Marks  []keys.Hash `cbor:"2,keyasint"`
}
