package wire

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Gateway gives the operator the keys of the agent's gateway to internet mail.
var Gateway = Op[Nothing, GatewayKeys]{"gateway", quick}

// GatewayKeys derive from the agent's key file, and so never change.
type GatewayKeys struct {
	// Certificate is the agent's for [GatewayName], and Voice signs as that.
	Certificate keys.Certificate `cbor:"1,keyasint"`
	Voice       keys.Secret      `cbor:"2,keyasint"`
	// Seed is that of the target to which users seal mail for the internet.
	Seed keys.Secret `cbor:"3,keyasint"`
}

// Mailbox returns the target to which users seal mail for the internet. No agent
// keeps a list for it: its posts wait in the queue.
func (k GatewayKeys) Mailbox() *target.Access { return target.New(k.Seed, target.Lifetime{}) }

// Relay is the gateway as its agent's queue sees it.
type Relay interface {
	// Send tries once, and returns a result for each item: nil once another
	// server has taken it, or else an error whose kind says whether to try again.
	// It is called for several consignments at once, and must end with ctx.
	Send(ctx context.Context, c Consignment) []error
}

// Consignment is the posts of one message for one domain of the internet.
type Consignment struct {
	// From is the account that queued them.
	From   keys.Name
	Domain keys.Domain
	// Items all have the same TISM, whose large body Chunks gives.
	Items  []target.Item
	Chunks tism.ChunkSource
	// Former has the addresses that From had, if its account is being removed.
	Former []keys.Address
	// Migrating is as in [Terms].
	Migrating bool
	// Mailing is set if the one item is a mailing list's.
	Mailing *Mailing
}
