package wire

import (
	"context"
	"slices"

	"example.org/ums/contentlist"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The operations that look things up. A device's agent asks other agents for it.
var (
	// Card returns the card of an address.
	Card = Op[keys.Address, target.Card]{"card", quick}
	// Describe returns the charter of a target.
	Describe = Op[Place, target.Charter]{"describe", quick}
	// Issuers says what the agent knows of each domain, in order.
	Issuers = Op[[]keys.Domain, []Issuer]{"issuers", quick}
)

// The operations on targets and their lists.
var (
	// Enact makes a target in the caller's account, or replaces its policy.
	Enact = Op[EnactRequest, Cursor]{"enact", quick}
	// Follow adds someone else's target to what the account syncs, until the
	// grant expires.
	Follow = Op[FollowRequest, Cursor]{"follow", quick}
	// Compare answers one content-list message.
	Compare = Op[CompareRequest, []byte]{"compare", quick}
	// Fetch returns entries by ID.
	Fetch = Op[FetchRequest, Fetched]{"fetch", quick}
	// Restore puts back items that a target of the caller's own has lost.
	Restore = Op[[]target.Item, Cursor]{"restore", quick}
)

// Place says where a target is.
type Place struct {
	Target target.ID   `cbor:"1,keyasint"`
	Home   keys.Domain `cbor:"2,keyasint"`
	// Mirrors are where to ask if the home does not answer.
	Mirrors []keys.Domain `cbor:"3,keyasint,omitempty"`
}

// Issuer is what an agent remembers of a domain.
type Issuer struct {
	// Keys are all that the domain's agent has had; none if it is unknown.
	Keys []keys.Public `cbor:"1,keyasint,omitempty"`
	// Near is set for the agent's own domain and its configured peers.
	Near bool `cbor:"2,keyasint,omitempty"`
	// Provisional says that only the tree has given the last key. A link or DNS may
	// overrule it, so it holds only until the next answer.
	Provisional bool `cbor:"3,keyasint,omitempty"`
}

// EnactRequest carries a charter.
type EnactRequest struct {
	Charter target.Charter `cbor:"1,keyasint"`
	// Claim is needed if the agent does not have the target.
	Claim target.Claim `cbor:"2,keyasint,omitzero"`
	// Final has the posts behind the policy's final hash, if they are at most
	// [MaxFinal]. Without it, some replica must have exactly those posts before
	// the others can tell them from any that came too late.
	Final []target.EntryID `cbor:"3,keyasint,omitempty"`
}

// FollowRequest shows a reader's right to a target.
type FollowRequest struct {
	Home  keys.Domain  `cbor:"1,keyasint"`
	Grant target.Grant `cbor:"2,keyasint"`
	// Mirrors are as in [Place].
	Mirrors []keys.Domain `cbor:"3,keyasint,omitempty"`
	// Invited are the homes that the reader's invite names, if it is at hand.
	Invited []keys.Domain `cbor:"4,keyasint,omitempty"`
}

// Listing names the list that a request is about.
type Listing struct {
	Target target.ID `cbor:"1,keyasint"`
	// Grant is a peer's right to it. A device's is its account's ownership,
	// or the grant that the account follows by.
	Grant *target.Grant `cbor:"2,keyasint,omitempty"`
	// Through, from a device, asks for the home's list and not its agent's copy.
	Through bool `cbor:"3,keyasint,omitempty"`
	// At, with Through, names the one home to ask.
	At keys.Domain `cbor:"4,keyasint,omitempty"`
}

// CompareRequest carries a content-list message.
type CompareRequest struct {
	Listing `cbor:"1,keyasint"`
	Message []byte `cbor:"2,keyasint"`
}

// FetchRequest names up to [MaxItems] entries.
type FetchRequest struct {
	Listing `cbor:"1,keyasint"`
	Entries []target.EntryID `cbor:"2,keyasint"`
}

// Fetched answers for the first Covered entries asked for; it leaves out those
// that the list does not have.
type Fetched struct {
	Items   []target.Item `cbor:"1,keyasint,omitempty"`
	Covered int           `cbor:"2,keyasint"`
}

// Pull brings a local list up to date with a remote one, and returns the
// entries that only the local one has. It hands take items that it has verified,
// newest first, so that a removal comes before its victims.
func Pull(ctx context.Context, from Caller, listing Listing, d *target.Descriptor, now tism.Time,
	local contentlist.View, take func([]target.Item) error,
) ([]target.EntryID, error) {
	difference, err := Differ(ctx, from, listing, d.Cut(now), local)
	if err == nil {
		err = FetchAll(ctx, from, listing, d, difference.Need, take)
	}
	if err != nil {
		return nil, err
	}
	return difference.Have, difference.Unfinished
}

// Difference is how a local list differs from a remote one, newest first.
type Difference struct {
	Need, Have []target.EntryID
	// Unfinished is set if the comparison stopped early.
	Unfinished error
}

// Differ compares a local list with a remote one, from a cut on.
func Differ(ctx context.Context, from Caller, listing Listing, cut tism.Time, local contentlist.View) (Difference, error) {
	ask := func(ctx context.Context, message []byte) ([]byte, error) {
		return Compare.Call(ctx, from, CompareRequest{listing, message})
	}
	found, err := contentlist.Reconcile(ctx, local, ask, uint64(cut))
	difference := Difference{Need: newestFirst(found.Need), Have: newestFirst(found.Have)}
	if found.Partial {
		difference.Unfinished = Unavailable.Errorf("the list is long, and only partly copied so far")
	}
	return difference, err
}

// FetchAll hands take those of the entries needed that a replica has, verified.
func FetchAll(ctx context.Context, from Caller, listing Listing, d *target.Descriptor, need []target.EntryID, take func([]target.Item) error) error {
	for len(need) > 0 {
		asked := need[:min(len(need), MaxItems)]
		fetched, err := Fetch.Call(ctx, from, FetchRequest{listing, asked})
		if err != nil {
			return err
		}
		if fetched.Covered < 1 || fetched.Covered > len(asked) {
			return Invalid.Errorf("a replica answered for entries that were not asked for")
		}
		need = need[fetched.Covered:]
		forged := func(item target.Item) bool { return item.Verify(listing.Target, d) != nil }
		if err := take(slices.DeleteFunc(fetched.Items, forged)); err != nil {
			return err
		}
	}
	return nil
}

func newestFirst(ids []contentlist.ID) []target.EntryID {
	entries := make([]target.EntryID, len(ids))
	for i, id := range ids {
		entries[len(ids)-1-i] = target.EntryID(id)
	}
	return entries
}
