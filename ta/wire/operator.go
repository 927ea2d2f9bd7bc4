package wire

import (
	"slices"

	"time"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The operations of the operator, whose key derives from the agent's own.
var (
	// AddUser makes an account, or a new link for one that has not yet joined.
	AddUser = Op[AddUserRequest, JoinLink]{"user-add", quick}
	// SetQuota changes what an account may store. It deletes nothing.
	SetQuota = Op[Account, Account]{"user-quota", quick}
	// Users returns one page of accounts, after the one named.
	Users = Op[keys.Name, []Account]{"user-ls", quick}
	// AddPeer configures a peer, and lifts any block on it.
	AddPeer = Op[PeerLink, Nothing]{"peer-add", quick}
	// Allow sets how much the agent keeps as a home at a linked peer's word.
	Allow = Op[Allowance, Nothing]{"peer-allow", quick}
	// Shed has the agent cease to be a home at a peer's word, and returns of how
	// many targets it still is one.
	Shed = Op[ShedRequest, int]{"peer-shed", quick}
	// Peers returns one page of domains, after the one named.
	Peers = Op[keys.Domain, []Peer]{"peer-ls", quick}
	// BlockPeer refuses all traffic with a domain.
	BlockPeer = Op[keys.Domain, Nothing]{"peer-block", quick}
	// RemovePeer forgets a domain's link or block, and keeps its keys.
	RemovePeer = Op[keys.Domain, Nothing]{"peer-rm", quick}
	// Queue returns one page of the queue, after the place given.
	Queue = Op[[]byte, []Waiting]{"queue", quick}
	// Retry makes the queue for a domain, or for all, due now. It returns how
	// many posts had been waiting for a later time.
	Retry = Op[keys.Domain, int]{"queue-retry", slow}
	// Report sums up the agent.
	Report = Op[Nothing, Overview]{"status", quick}
	// OperatorLogin returns the hash of the password for the operator's view in a
	// browser, or zero while that is off. SetOperatorLogin replaces it.
	OperatorLogin    = Op[Nothing, keys.Hash]{"login-get", quick}
	SetOperatorLogin = Op[keys.Hash, Nothing]{"login-set", quick}
	// Check verifies the whole store.
	Check = Op[Nothing, Findings]{"check", 24 * time.Hour}
)

// AddUserRequest describes a new account.
type AddUserRequest struct {
	Name keys.Name `cbor:"1,keyasint"`
	// Quota is in bytes; zero leaves it to the agent's settings.
	Quota int64 `cbor:"2,keyasint,omitempty"`
	// Returning asks for a link by which someone who has moved away gets their name back.
	Returning bool `cbor:"3,keyasint,omitempty"`
}

// Peer is what an agent remembers of another domain.
type Peer struct {
	Domain keys.Domain `cbor:"1,keyasint"`
	// Keys are all that the domain has had, the present one last.
	Keys      []keys.Public `cbor:"2,keyasint,omitempty"`
	Endpoints []string      `cbor:"3,keyasint,omitempty"`
	// Nodes are those that the holder of the present key has announced, if it is a cluster.
	Nodes []string `cbor:"9,keyasint,omitempty"`
	// Linked is set when the operator gave a peer link, which DNS cannot override.
	Linked  bool `cbor:"4,keyasint,omitempty"`
	Blocked bool `cbor:"5,keyasint,omitempty"`
	// Pinned is the key that the tree gave, while neither a link nor DNS gives any.
	Pinned keys.Public `cbor:"8,keyasint,omitzero"`
	// Found is when DNS last gave the endpoints and key, or left the name to the tree.
	Found tism.Time `cbor:"6,keyasint,omitempty"`
	// Allowance is what the operator has set for [Peer.Allowed], if anything.
	Allowance *int64 `cbor:"20,keyasint,omitempty"`
	// Mirrored is how much of it is in use. Only [Peers] sets it.
	Mirrored int64 `cbor:"21,keyasint,omitempty"`
	// Offered is its part of the agent's [MirrorOffer]. [Peers] sets it if any is in use.
	Offered int64 `cbor:"22,keyasint,omitempty"`
	// Stats is set by [Peers] too, if the peer has been asked anything.
	Stats *PeerStats `cbor:"7,keyasint,omitempty"`
}

// DefaultAllowance is a linked peer's allowance until the operator sets another.
const DefaultAllowance = 1 << 30

// Allowed returns how many bytes the agent keeps as a home at this peer's word.
func (p Peer) Allowed() int64 {
	switch {
	case !p.Linked:
		return p.Offered
	case p.Allowance == nil:
		return DefaultAllowance
	}
	return *p.Allowance
}

// ShedRequest names the peer whose targets are to go.
type ShedRequest struct {
	Domain keys.Domain `cbor:"1,keyasint"`
	// Discard deletes them even if no other home has all that they hold.
	Discard bool `cbor:"2,keyasint,omitempty"`
}

// Allowance is room for the targets of a peer.
type Allowance struct {
	Domain keys.Domain `cbor:"1,keyasint"`
	Bytes  int64       `cbor:"2,keyasint"`
}

// Key returns the present key, or the zero one if the domain is out of reach.
func (p Peer) Key() keys.Public {
	if len(p.Endpoints) == 0 || len(p.Keys) == 0 {
		return p.Pinned
	}
	return p.Keys[len(p.Keys)-1]
}

// Ways returns all the endpoints at which to try the peer.
func (p Peer) Ways() []string {
	return append(slices.Clone(p.Endpoints), Without(p.Nodes, p.Endpoints...)...)
}

// IsPinned reports whether the domain is known only through the tree.
func (p Peer) IsPinned() bool { return p.Pinned != keys.Public{} }

// Waiting is one post in the queue.
type Waiting struct {
	Place  []byte         `cbor:"1,keyasint"`
	Entry  target.EntryID `cbor:"2,keyasint"`
	TISM   tism.ID        `cbor:"3,keyasint"`
	From   keys.Name      `cbor:"4,keyasint"`
	To     keys.Domain    `cbor:"5,keyasint"`
	Size   int64          `cbor:"6,keyasint"`
	Since  tism.Time      `cbor:"7,keyasint"`
	Next   tism.Time      `cbor:"8,keyasint"`
	Reason *Error         `cbor:"9,keyasint,omitempty"`
	// Internet is as in [Post].
	Internet bool `cbor:"10,keyasint,omitempty"`
}

// Overview sums up an agent.
type Overview struct {
	Link PeerLink `cbor:"1,keyasint"`
	// Started is zero unless the agent is serving.
	Started     tism.Time `cbor:"2,keyasint,omitempty"`
	Connections int       `cbor:"3,keyasint"`
	Users       int       `cbor:"4,keyasint"`
	Peers       int       `cbor:"5,keyasint"`
	Targets     int       `cbor:"6,keyasint"`
	Queued      int       `cbor:"7,keyasint"`
	// Used is what accounts are charged; Cached is what is held for readers.
	Used   int64 `cbor:"8,keyasint"`
	Cached int64 `cbor:"9,keyasint"`
	Free   int64 `cbor:"10,keyasint"`
	// Crowded says that the disk is down to its headroom.
	Crowded bool `cbor:"11,keyasint,omitempty"`
	// Tree is its place in the router's tree.
	Tree    Position `cbor:"12,keyasint"`
	Census  Census   `cbor:"13,keyasint"`
	Routing Routing  `cbor:"20,keyasint"`
	// Directory is its part in the directory.
	Directory DirectoryStatus `cbor:"21,keyasint"`
	// OfferTaken is how many bytes of its Offer are in use.
	Offer      MirrorOffer `cbor:"30,keyasint,omitzero"`
	OfferTaken int64       `cbor:"31,keyasint,omitempty"`
}

// Findings are the result of a check.
type Findings struct {
	Targets int `cbor:"1,keyasint"`
	Entries int `cbor:"2,keyasint"`
	TISMs   int `cbor:"3,keyasint"`
	Bodies  int `cbor:"4,keyasint"`
	// Faults counts the damage; Damage describes the first of it.
	Faults int      `cbor:"5,keyasint"`
	Damage []string `cbor:"6,keyasint,omitempty"`
	// Mendable counts the faults that [Mend] puts right from the store itself, and
	// Replaceable those for which it needs a copy.
	Mendable    int `cbor:"7,keyasint,omitempty"`
	Replaceable int `cbor:"8,keyasint,omitempty"`
	// Mends counts the faults that were put right; Mended describes the first of them.
	Mends  int      `cbor:"9,keyasint,omitempty"`
	Mended []string `cbor:"10,keyasint,omitempty"`
}
