package tables

import (
	"cmp"
	"strings"

	"github.com/dustin/go-humanize"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// Payer is who is charged for something: an account, the part of it that sealed
// mail from strangers or internet mail takes, the cache, the operator, or a peer
// for which this agent is a home.
type Payer string

// The payers that are no account.
const (
	CachePayer Payer = "/cache"
	// OperatorPayer has the bodies that the operator has uploaded and not yet
	// had admitted. Only the disk bounds it.
	OperatorPayer Payer = "/operator"
)

// PublicPayer pays for sealed mail from strangers to an account.
func PublicPayer(name keys.Name) Payer { return Payer(name) + "/public" }

// InternetPayer pays for internet mail to an account.
func InternetPayer(name keys.Name) Payer { return Payer(name) + "/internet" }

const mirrorPrefix = "/mirror/"

// MirrorPayer pays for what is kept at a peer's word.
func MirrorPayer(peer keys.Domain) Payer { return mirrorPrefix + Payer(peer) }

// Uploader returns who pays for the uploads of an account, or with none, of the operator.
func Uploader(name keys.Name) Payer { return cmp.Or(Payer(name), OperatorPayer) }

// Account returns the one whose quota the payer is part of, if any.
func (p Payer) Account() keys.Name {
	name, _, _ := strings.Cut(string(p), "/")
	return keys.Name(name)
}

// What the records without a weight of their own are charged, in bytes.
const (
	TargetWeight  = 4096
	FollowWeight  = 512
	PostingWeight = 1024
)

// Urgency says which limit a charge must stay under.
type Urgency bool

// The urgencies.
const (
	// Ordinary charges stop at the quota, and at the disk's headroom.
	Ordinary Urgency = false
	// Essential ones are those of reading, filing and deleting. They may use
	// the headroom, and go over the quota by the [Grace].
	Essential Urgency = true
)

// Grace returns how far essential charges may exceed a quota.
func Grace(quota int64) int64 { return max(quota/4, 64<<20) }

// publicShare returns how much of a quota sealed mail from strangers can take.
func publicShare(quota int64) int64 { return quota / 2 }

// strangersShare returns how much that and internet mail can take together, so
// that contacts always have room.
func strangersShare(quota int64) int64 { return quota - quota/10 }

// Used returns what a payer has been charged.
func (tx *Tx) Used(p Payer) int64 {
	used, _ := Usage.Get(tx.Tx, kv.Word(p))
	return used
}

// AccountUsed returns how much of an account's quota is in use.
func (tx *Tx) AccountUsed(name keys.Name) int64 {
	return tx.Used(Payer(name)) + tx.strangersUsed(name)
}

func (tx *Tx) strangersUsed(name keys.Name) int64 {
	return tx.Used(PublicPayer(name)) + tx.Used(InternetPayer(name))
}

// StrangersRoom returns how much more strangers may store in an account.
func (tx *Tx) StrangersRoom(a Account) int64 {
	return max(0, min(a.Quota-tx.Used(Payer(a.Name)), strangersShare(a.Quota))-tx.strangersUsed(a.Name))
}

// Charge adds to a payer's usage; a negative amount is a refund.
func (tx *Tx) Charge(p Payer, amount int64) {
	if amount != 0 {
		Usage.Put(tx.Tx, kv.Word(p), tx.Used(p)+amount)
	}
}

// Afford returns an error unless the payer has room for cost. The error speaks
// of whose quota, which is "your" or "the recipient's".
func (tx *Tx) Afford(p Payer, cost int64, u Urgency, whose string) error {
	if cost == 0 || p == OperatorPayer {
		return nil
	}
	if u == Ordinary && tx.Spare < 0 {
		return DiskFull(tx.Domain)
	}
	if p == CachePayer {
		if u == Ordinary && tx.Used(p)+cost > tx.CacheSize {
			return tx.CacheFull()
		}
		return nil
	}
	if peer, ok := strings.CutPrefix(string(p), mirrorPrefix); ok {
		return tx.affordMirror(keys.Domain(peer), cost, u)
	}
	a := tx.Account(p.Account())
	total, public := tx.AccountUsed(a.Name)+cost, p == PublicPayer(a.Name)
	switch {
	case !a.exists():
		return wire.NotFound.Errorf("the account has been removed from %s", tx.Domain)
	case u == Essential && total <= a.Quota+Grace(a.Quota):
		return nil
	case cost > a.Quota && whose == Yours:
		// Its owner can have a quota raised, and mail clients know what to say of a full one.
		return wire.Full.Errorf("%s is more than the whole of your quota at %s", humanize.IBytes(uint64(cost)), tx.Domain)
	case cost > a.Quota, public && cost > publicShare(a.Quota):
		return wire.TooLarge.Errorf("%s is more than %s quota at %s can ever take", humanize.IBytes(uint64(cost)), whose, tx.Domain)
	case total > a.Quota:
		return wire.Full.Errorf("%s quota at %s is full", whose, tx.Domain)
	case public && (tx.Used(p)+cost > publicShare(a.Quota) || cost > tx.StrangersRoom(a)):
		return wire.Full.Errorf("the part of %s quota at %s that is open to strangers is full", whose, tx.Domain)
	}
	return nil
}

// Whose quota an error speaks of.
const (
	Yours      = "your"
	Recipients = "the recipient's"
)
