package store

import (
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/quorum"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const (
	// GiveUp is how long a post is tried.
	GiveUp = 5 * 24 * time.Hour
	// The wait between tries is a quarter of a post's age, within these bounds.
	minRetry = time.Second
	maxRetry = 15 * time.Minute
	// For internet mail, within these.
	minMailRetry = time.Minute
	maxMailRetry = time.Hour
	// How long a settled outcome waits for the sender's devices.
	keepDelivered = 30 * 24 * time.Hour
	keepFailed    = 365 * 24 * time.Hour
)

// posting follows one of a user's posts, from the queue to its outcome.
type posting struct {
	Outcome wire.Outcome `cbor:"1,keyasint"`
	Account keys.Name    `cbor:"2,keyasint"`
	Device  keys.Public  `cbor:"3,keyasint"`
	Home    keys.Domain  `cbor:"4,keyasint"`
	Since   tism.Time    `cbor:"5,keyasint"`
	// Seq is that of the event of its latest outcome.
	Seq uint64 `cbor:"6,keyasint"`
	// Entry and Next, the time of the next try, are set while it is queued.
	Entry *target.Entry `cbor:"7,keyasint,omitempty"`
	Next  tism.Time     `cbor:"8,keyasint,omitempty"`
	// Holds is its TISM while it is queued, and afterwards in custody: when the
	// target's strategy leaves the body with the poster's agent.
	Holds tism.ID `cbor:"9,keyasint,omitzero"`
	// Until is when to forget it, or zero for not yet.
	Until tism.Time `cbor:"10,keyasint,omitempty"`
	// Tried is when it was last put in the queue.
	Tried tism.Time `cbor:"11,keyasint,omitempty"`
	// Internet is set if it is for the gateway to send to Home.
	Internet bool `cbor:"12,keyasint,omitempty"`
	// Tally takes the place of Home, Next and Tried once there is reason to think
	// that the target has other homes. Uncopied is then from any that has signed.
	Tally    *quorum.Tally   `cbor:"13,keyasint,omitempty"`
	Uncopied *target.Charter `cbor:"14,keyasint,omitempty"`
	// Spare is its TISM, if it has a spare entry. Repeats counts those that have been used.
	Spare   tism.ID `cbor:"30,keyasint,omitzero"`
	Repeats int     `cbor:"31,keyasint,omitempty"`
	// Verified is as in [Post].
	Verified bool `cbor:"15,keyasint,omitempty"`
	// Ward is its target, while its body is in custody.
	Ward target.ID `cbor:"16,keyasint,omitzero"`
	// Mailing is set on a mailing list's copy, of which no device is told.
	Mailing *wire.Mailing `cbor:"17,keyasint,omitempty"`
	// The rest is for [Store.Trace]. Ended is when the last of its Tries did.
	Message tism.ID   `cbor:"18,keyasint,omitzero"`
	Target  target.ID `cbor:"19,keyasint,omitzero"`
	Size    int64     `cbor:"20,keyasint,omitempty"`
	Tries   int       `cbor:"21,keyasint,omitempty"`
	Ended   tism.Time `cbor:"22,keyasint,omitempty"`
}

// label copies what a new posting must remember of its entry.
func (p *posting) label() {
	if p.Target = p.Entry.Target; p.Entry.Pointer != nil {
		p.Message, p.Size = p.Entry.Pointer.TISM, p.Entry.Pointer.Size
	}
}

// sender returns whose backlog it is in. A list has its own, under its address, so
// that it cannot hold up its owner's mail.
func (p *posting) sender() keys.Name {
	if p.Mailing != nil {
		return keys.Name(p.Mailing.List)
	}
	return p.Account
}

func (p *posting) destination() Destination { return Destination{p.Home, p.Internet} }

// payer is the operator for a custody that has outlived its account.
func (p *posting) payer() payer { return uploader(p.Account) }

func (p *posting) weight() int64 {
	weight := postingWeight + int64(len(p.Outcome.Memo))
	if p.Entry != nil {
		weight += p.Entry.Weight()
	}
	return weight
}

// Attempt is the result of one try at delivering a post.
type Attempt struct {
	Entry target.EntryID
	// Home is who was tried.
	Home keys.Domain
	Verdict
	// Receipt is that of a home elsewhere.
	Receipt *target.Receipt
}

// conclude settles a queued posting, or sets the time of its next try.
func (tx *tx) conclude(p *posting, a Attempt) {
	age := tx.now.Sub(p.Since)
	p.Tries, p.Ended = p.Tries+1, tx.now
	switch {
	case p.Tally != nil || a.Latest != nil:
		tx.count(p, a)
	case a.Refusal == nil:
		tx.deliverOnce(p, a)
	case wire.Final(a.Refusal) && !p.awaitsTarget(a.Refusal):
		tx.settle(p, wire.Failed, wire.AsError(a.Refusal), nil)
	case age >= GiveUp:
		tx.settle(p, wire.Failed, gaveUp(a.Refusal), nil)
	default:
		tx.requeue(p, p.Home, tx.now.Add(p.destination().pause(age)), wire.AsError(a.Refusal))
	}
}

func gaveUp(last error) *wire.Error {
	// RFC 3463 section 3.5: delivery time expired.
	return wire.Expired.Errorf("no receipt in five days of trying; last, %v", last).WithStatus("5.4.7")
}

// requeue sets the time of the next try at one home.
func (tx *tx) requeue(p *posting, home keys.Domain, next tism.Time, reason *wire.Error) {
	tx.leaveQueue(p)
	if p.Tally == nil {
		p.Next, p.Tried = next, tx.now
	} else if leg := p.Tally.Leg(home); leg != nil {
		leg.Next, leg.Tried = next, tx.now
	}
	tx.joinQueue(p, reason)
}

func (tx *tx) settle(p *posting, status wire.Status, reason *wire.Error, uncopied *target.Charter) {
	tx.leaveQueue(p)
	if p.Uncopied = nil; status == wire.Delivered {
		tx.listHere(p)
		p.Tally = nil
	}
	until, custody := tx.custody(p, uncopied)
	if p.Entry != nil {
		tx.charge(p.payer(), -p.Entry.Weight())
		tx.countBacklog(p, -1)
		bound.Delete(tx.Tx, p.boundKey())
		if p.Mailing != nil {
			tx.listbook().Settled(*p.Mailing, reason)
		}
	}
	p.Outcome.Status, p.Outcome.Reason, p.Entry, p.Next = status, reason, nil, 0
	if custody {
		tx.takeCustody(p, uncopied)
		tx.forgetAt(p, until)
	} else {
		tx.letGo(p)
	}
	tx.save(p, true)
}

// letGo leaves a settled posting with nothing but its outcome.
func (tx *tx) letGo(p *posting) {
	tx.dropCustody(p)
	if p.Holds != (tism.ID{}) {
		tx.release(p.Holds, p.payer(), withBody)
		p.Holds = tism.ID{}
	}
	keep := keepDelivered
	if p.Mailing != nil {
		keep = 0
	} else if p.Outcome.Status == wire.Failed {
		keep = keepFailed
	}
	tx.forgetAt(p, tx.now.Add(keep))
}

func (tx *tx) forgetAt(p *posting, until tism.Time) {
	tx.reschedule(p.Until, until, endPosting, p.Outcome.Entry[:])
	p.Until = until
}

func (tx *tx) save(p *posting, news bool) {
	if news && p.Mailing == nil {
		p.Outcome.Time = tx.now
		p.Seq = tx.tellAccount(p.Account, event{Outcome: p.Outcome.Entry}, p.Seq)
	}
	postings.Put(tx.Tx, p.Outcome.Entry[:], *p)
}

// endPosting ends a custody, or else forgets an outcome, once its time has come.
func (tx *tx) endPosting(id target.EntryID) {
	switch p, _ := postings.Get(tx.Tx, id[:]); {
	case !p.Until.Passed(tx.now):
	case p.Holds != tism.ID{}:
		tx.endCustody(id)
	default:
		tx.charge(p.payer(), -p.weight())
		events.Delete(tx.Tx, accountTopic(p.Account).key(p.Seq))
		postings.Delete(tx.Tx, id[:])
		tx.dropSpare(&p)
	}
}
