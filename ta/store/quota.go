package store

import (
	"strings"

	"github.com/dustin/go-humanize"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// payer is who is charged for something: an account, the public inbox of an
// account, or the cache.
type payer string

const cachePayer payer = "/cache"

const publicSuffix = "/public"

func publicPayer(name keys.Name) payer { return payer(name) + publicSuffix }

func (p payer) account() (name keys.Name, public bool) {
	text, public := strings.CutSuffix(string(p), publicSuffix)
	return keys.Name(text), public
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

// publicShare returns how much of a quota strangers can take.
func publicShare(quota int64) int64 { return quota / 2 }

func (tx *tx) used(p payer) int64 {
	used, _ := usage.Get(tx.Tx, kv.Word(p))
	return used
}

func (tx *tx) accountUsed(name keys.Name) int64 {
	return tx.used(payer(name)) + tx.used(publicPayer(name))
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
	if cost == 0 {
		return nil
	}
	if u == ordinary && tx.spare < 0 {
		return diskFull(tx.domain)
	}
	if p == cachePayer {
		if u == ordinary && tx.used(p)+cost > tx.cache {
			return wire.Full.Errorf("the cache at %s is full", tx.domain)
		}
		return nil
	}
	name, public := p.account()
	a, _ := accounts.Get(tx.Tx, kv.Word(name))
	total := tx.accountUsed(name) + cost
	switch {
	case u == essential && total <= a.Quota+grace(a.Quota):
		return nil
	case cost > a.Quota, public && cost > publicShare(a.Quota):
		return wire.TooLarge.Errorf("%s is more than %s quota at %s can ever take", humanize.IBytes(uint64(cost)), whose, tx.domain)
	case total > a.Quota:
		return wire.Full.Errorf("%s quota at %s is full", whose, tx.domain)
	case public && tx.used(p)+cost > publicShare(a.Quota):
		return wire.Full.Errorf("the part of %s quota at %s that is open to strangers is full", whose, tx.domain)
	}
	return nil
}

// Whose quota an error speaks of.
const (
	yours      = "your"
	recipients = "the recipient's"
)
