package wire

import (
	"example.org/ums/keys"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
)

// MovesOf returns the notices of every move of the account that has, or had, an
// address. There are none for one that has never moved, or for no account. A device's
// agent asks other agents for it. The caller verifies them.
var MovesOf = Op[keys.Address, target.Moves]{"moves", quick}

// The operations by which a device moves its account, in the order of their use.
var (
	// Arrive, which a guest asks of the new agent, has that copy the account, and says
	// how far it has come.
	Arrive = Op[ArrivalRequest, Reception]{"move-arrive", quick}
	// PlanMove lets the new agent copy the account, in place of any earlier plan.
	PlanMove = Op[MovePlan, Nothing]{"move-plan", quick}
	// Rehome leaves the policies that are to hold after the move, and returns some of
	// the charters that have none yet, or have changed since.
	Rehome = Op[RehomeRequest, []target.Charter]{"move-rehome", quick}
	// Depart carries the plan out, in one commit. It answers [Unavailable] while Rehome
	// has any charter to return, or a note waits.
	Depart = Op[Departure, Nothing]{"move-depart", quick}
	// Rejoin, which a device asks as a guest, says where its account is. The name is
	// the one that the device takes it to have at this agent.
	Rejoin = Op[keys.Name, Whereabouts]{"rejoin", quick}
)

// The operations by which the new agent takes an account from the old. Each answers
// [NotFound] unless the account is to move to the caller, or has.
var (
	// Consign describes the account.
	Consign = Op[Consignee, Estate]{"move-account", quick}
	// ConsignTargets returns a page of its targets, after one. Their lists are open to
	// the caller.
	ConsignTargets = Op[ConsignedPage[target.ID], []Consigned]{"move-targets", quick}
	// ConsignHoldings says what a target's list does not.
	ConsignHoldings = Op[ConsignedPage[HoldingsPlace], Holdings]{"move-holdings", quick}
	// ConsignOutcomes returns what has become of its posts since a point in the history.
	ConsignOutcomes = Op[ConsignedPage[uint64], Outcomes]{"move-outcomes", quick}
	// ConsignRecords returns a page of what is renewed for it in the directory, after a slot.
	ConsignRecords = Op[ConsignedPage[record.Slot], []KeptRecord]{"move-records", quick}
	// Relinquish says that the caller has everything. The old agent then hands each
	// target over as any former home does.
	Relinquish = Op[Consignee, Nothing]{"move-done", slow}
)

// ArrivalRequest shows a join link for a new account, and who wants to move there.
type ArrivalRequest struct {
	Token  Token             `cbor:"1,keyasint"`
	Notice target.MoveNotice `cbor:"2,keyasint"`
	// Trial, if set, asks whether the account could move, and changes nothing.
	Trial *Trial `cbor:"3,keyasint,omitempty"`
}

// Trial is what an account needs of its new agent.
type Trial struct {
	Size int64 `cbor:"1,keyasint"`
	// Names are those of its public targets, and Domains those that it deals with: up
	// to [MaxItems] of each.
	Names   []string      `cbor:"2,keyasint,omitempty"`
	Domains []keys.Domain `cbor:"3,keyasint,omitempty"`
}

// Reception is how an account stands at its new agent.
type Reception struct {
	Quota int64 `cbor:"1,keyasint"`
	Used  int64 `cbor:"2,keyasint,omitempty"`
	// Copied says that the agent has been through all of it once.
	Copied bool `cbor:"3,keyasint,omitempty"`
	// Trouble is why the last try at that failed.
	Trouble *Error `cbor:"4,keyasint,omitempty"`
	// Unreached are those of a trial's domains that did not answer.
	Unreached []keys.Domain `cbor:"5,keyasint,omitempty"`
}

// MovePlan is a move that has yet to be made.
type MovePlan struct {
	// Earlier are the account's moves so far.
	Earlier target.Moves      `cbor:"1,keyasint,omitempty"`
	Notice  target.MoveNotice `cbor:"2,keyasint"`
	// Card is for the new address.
	Card target.Card `cbor:"3,keyasint"`
	// Endpoints are where the account's other devices reach the new agent.
	Endpoints []string `cbor:"4,keyasint"`
}

// Link returns that of the new agent.
func (p MovePlan) Link() PeerLink {
	return PeerLink{Version: keys.Current, Domain: p.Notice.To.Address.Domain(), Key: p.Notice.To.Agent, Endpoints: p.Endpoints}
}

// MaxRehomings is as many as fit one request, or their charters one reply.
const MaxRehomings = 64

// RehomeRequest has up to [MaxRehomings], and asks for the charters after the last.
type RehomeRequest struct {
	To        keys.Address `cbor:"1,keyasint"`
	Rehomings []Rehoming   `cbor:"2,keyasint,omitempty"`
}

// Rehoming says what is to become of one of an account's targets.
type Rehoming struct {
	Target target.ID `cbor:"1,keyasint"`
	// Replaces is the signature of the policy that Policy was made from.
	Replaces keys.Signature `cbor:"2,keyasint"`
	// Policy is absent for a target of which no device has the keys, and which stays.
	Policy *target.Policy `cbor:"3,keyasint,omitempty"`
	// Claim is for the new address.
	Claim target.Claim `cbor:"4,keyasint,omitzero"`
}

// Departure names the plan to carry out, and the quota that the account must fit.
type Departure struct {
	To    keys.Address `cbor:"1,keyasint"`
	Quota int64        `cbor:"2,keyasint"`
}

// Whereabouts tells a device where its account is.
type Whereabouts struct {
	Moves target.Moves `cbor:"1,keyasint,omitempty"`
	// Endpoints are set if it has left this agent, and are those of the next.
	Endpoints []string `cbor:"2,keyasint,omitempty"`
	// Certificate is set if it is here, unless the device is outdated.
	Certificate *keys.Certificate `cbor:"3,keyasint,omitempty"`
	// Since is a point in this agent's history before all of the account's outcomes.
	Since Cursor `cbor:"4,keyasint,omitzero"`
}

// Consignee names an account at the old agent, and its address at the caller.
type Consignee struct {
	Name keys.Name    `cbor:"1,keyasint"`
	To   keys.Address `cbor:"2,keyasint"`
}

// ConsignedPage asks for what comes after a place.
type ConsignedPage[P any] struct {
	Consignee `cbor:"1,keyasint"`
	After     P `cbor:"2,keyasint"`
}

// Estate is empty until the account has departed.
type Estate struct {
	Moves   target.Moves `cbor:"1,keyasint,omitempty"`
	Card    *target.Card `cbor:"2,keyasint,omitempty"`
	Devices []Device     `cbor:"3,keyasint,omitempty"`
	Offers  []Offer      `cbor:"4,keyasint,omitempty"`
}

// Consigned is one of an account's targets.
type Consigned struct {
	Charter target.Charter `cbor:"1,keyasint"`
	// Inbox marks a public inbox, and StateLog a state log.
	Inbox    bool    `cbor:"2,keyasint,omitempty"`
	StateLog bool    `cbor:"3,keyasint,omitempty"`
	Lineage  Lineage `cbor:"4,keyasint,omitzero"`
}

// HoldingsPlace is a point in the order in which a target's entries came.
type HoldingsPlace struct {
	Target target.ID `cbor:"1,keyasint"`
	Seq    uint64    `cbor:"2,keyasint,omitempty"`
}

// Holdings is a page of a target's entries, without those of which there is nothing to say.
type Holdings struct {
	Entries []Holding `cbor:"1,keyasint,omitempty"`
	// Next is zero on the last page.
	Next uint64 `cbor:"2,keyasint,omitempty"`
}

// Holding is an entry's mark, and whether the old agent keeps its large body.
type Holding struct {
	Entry target.EntryID `cbor:"1,keyasint"`
	Mark  keys.Hash      `cbor:"2,keyasint,omitzero"`
	Body  bool           `cbor:"3,keyasint,omitempty"`
}

// Outcomes is a page of an account's outcomes. There are none after the last.
type Outcomes struct {
	Posts []PostedBy `cbor:"1,keyasint,omitempty"`
	Next  uint64     `cbor:"2,keyasint"`
}

// PostedBy is an outcome, and the device that made the post.
type PostedBy struct {
	Outcome Outcome     `cbor:"1,keyasint"`
	Device  keys.Public `cbor:"2,keyasint"`
}
