package store

import (
	"cmp"
	"strings"

	"github.com/dustin/go-humanize"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// payer is who is charged for something: an account, the part of it that sealed
// mail from strangers or internet mail takes, the cache, the operator, or a peer
// for which this agent is a home.
type payer string

const (
	cachePayer payer = "/cache"
	// operatorPayer has the bodies that the operator has uploaded and not yet
	// had admitted. Only the disk bounds it.
	operatorPayer payer = "/operator"
)

func publicPayer(name keys.Name) payer   { return payer(name) + "/public" }
func internetPayer(name keys.Name) payer { return payer(name) + "/internet" }

const mirrorPrefix = "/mirror/"

func mirrorPayer(peer keys.Domain) payer { return mirrorPrefix + payer(peer) }

// uploader returns who pays for the uploads of an account, or with none, of the operator.
func uploader(name keys.Name) payer { return cmp.Or(payer(name), operatorPayer) }

func (p payer) account() keys.Name {
	name, _, _ := strings.Cut(string(p), "/")
	return keys.Name(name)
}

// What the records without a weight of their own are charged, in bytes.
const (
	targetWeight  = 4096
	followWeight  = 512
	postingWeight = 1024
)

// urgency says which limit a charge must stay under.
type urgency bool

const (
	// ordinary charges stop at the quota, and at the disk's headroom.
	ordinary urgency = false
	// essential ones are those of reading, filing and deleting. They may use
	// the headroom, and go over the quota by the [grace].
	essential urgency = true
)

// grace returns how far essential charges may exceed a quota.
func grace(quota int64) int64 { return max(quota/4, 64<<20) }

// publicShare returns how much of a quota sealed mail from strangers can take.
func publicShare(quota int64) int64 { return quota / 2 }

// strangersShare returns how much that and internet mail can take together, so
// that contacts always have room.
func strangersShare(quota int64) int64 { return quota - quota/10 }

func (tx *tx) used(p payer) int64 {
	used, _ := usage.Get(tx.Tx, kv.Word(p))
	return used
}

func (tx *tx) accountUsed(name keys.Name) int64 {
	return tx.used(payer(name)) + tx.strangersUsed(name)
}

func (tx *tx) strangersUsed(name keys.Name) int64 {
	return tx.used(publicPayer(name)) + tx.used(internetPayer(name))
}

// strangersRoom returns how much more strangers may store in an account.
func (tx *tx) strangersRoom(a account) int64 {
	return max(0, min(a.Quota-tx.used(payer(a.Name)), strangersShare(a.Quota))-tx.strangersUsed(a.Name))
}

// charge adds to a payer's usage; a negative amount is a refund.
func (tx *tx) charge(p payer, amount int64) {
	if amount != 0 {
		usage.Put(tx.Tx, kv.Word(p), tx.used(p)+amount)
	}
}

// afford returns an error unless the payer has room for cost. The error speaks
// of whose quota, which is "your" or "the recipient's".
func (tx *tx) afford(p payer, cost int64, u urgency, whose string) error {
	if cost == 0 || p == operatorPayer {
		return nil
	}
	if u == ordinary && tx.spare < 0 {
		return diskFull(tx.domain)
	}
	if p == cachePayer {
		if u == ordinary && tx.used(p)+cost > tx.cache {
			return tx.cacheFull()
		}
		return nil
	}
	if peer, ok := strings.CutPrefix(string(p), mirrorPrefix); ok {
		return tx.affordMirror(keys.Domain(peer), cost, u)
	}
	a := tx.account(p.account())
	total, public := tx.accountUsed(a.Name)+cost, p == publicPayer(a.Name)
	switch {
	case !a.exists():
		return wire.NotFound.Errorf("the account has been removed from %s", tx.domain)
	case u == essential && total <= a.Quota+grace(a.Quota):
		return nil
	case cost > a.Quota && whose == yours:
		// Its owner can have a quota raised, and mail clients know what to say of a full one.
		return wire.Full.Errorf("%s is more than the whole of your quota at %s", humanize.IBytes(uint64(cost)), tx.domain)
	case cost > a.Quota, public && cost > publicShare(a.Quota):
		return wire.TooLarge.Errorf("%s is more than %s quota at %s can ever take", humanize.IBytes(uint64(cost)), whose, tx.domain)
	case total > a.Quota:
		return wire.Full.Errorf("%s quota at %s is full", whose, tx.domain)
	case public && (tx.used(p)+cost > publicShare(a.Quota) || cost > tx.strangersRoom(a)):
		return wire.Full.Errorf("the part of %s quota at %s that is open to strangers is full", whose, tx.domain)
	}
	return nil
}

// affordInternet is afford for internet mail, which SMTP takes for all of its
// recipients or for none. If it fits one, it may overshoot for the others, and so
// fill a mailbox that would otherwise hold them all up for ever. It is never too
// large, since the sender will try for days and a quota can be raised.
func (tx *tx) affordInternet(charges bill) error {
	fits, full := len(charges.payers) == 0, false
	for _, p := range charges.payers {
		room := tx.strangersRoom(tx.account(p.account()))
		fits, full = fits || charges.costs[p] <= room, full || room == 0
	}
	switch {
	case len(charges.payers) > 0 && tx.spare < 0:
		return diskFull(tx.domain)
	case full || !fits:
		return wire.Full.Errorf("%s quota at %s has no room for this message", recipients, tx.domain)
	}
	return nil
}

// Whose quota an error speaks of.
const (
	yours      = "your"
	recipients = "the recipient's"
)
