package tables

import (
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/quorum"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The times of the queue.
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
	KeepDelivered = 30 * 24 * time.Hour
	KeepFailed    = 365 * 24 * time.Hour
)

// Posting follows one of a user's posts, from the queue to its outcome.
type Posting struct {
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
	// Verified is as in [intake.Post].
	Verified bool `cbor:"15,keyasint,omitempty"`
	// Ward is its target, while its body is in custody.
	Ward target.ID `cbor:"16,keyasint,omitzero"`
	// Mailing is set on a mailing list's copy, of which no device is told.
	Mailing *wire.Mailing `cbor:"17,keyasint,omitempty"`
	// The rest is for [reports.Trace]. Ended is when the last of its Tries did.
	Message tism.ID   `cbor:"18,keyasint,omitzero"`
	Target  target.ID `cbor:"19,keyasint,omitzero"`
	Size    int64     `cbor:"20,keyasint,omitempty"`
	Tries   int       `cbor:"21,keyasint,omitempty"`
	Ended   tism.Time `cbor:"22,keyasint,omitempty"`
}

// Label copies what a new posting must remember of its entry.
func (p *Posting) Label() {
	if p.Target = p.Entry.Target; p.Entry.Pointer != nil {
		p.Message, p.Size = p.Entry.Pointer.TISM, p.Entry.Pointer.Size
	}
}

// Sender returns whose backlog it is in. A list has its own, under its address, so
// that it cannot hold up its owner's mail.
func (p *Posting) Sender() keys.Name {
	if p.Mailing != nil {
		return keys.Name(p.Mailing.List)
	}
	return p.Account
}

func (p *Posting) destination() Destination { return Destination{p.Home, p.Internet} }

// Payer is the operator for a custody that has outlived its account.
func (p *Posting) Payer() Payer { return Uploader(p.Account) }

// Weight is what its payer is charged, apart from its TISM.
func (p *Posting) Weight() int64 {
	weight := PostingWeight + int64(len(p.Outcome.Memo))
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

// Conclude settles a queued posting, or sets the time of its next try.
func (tx *Tx) Conclude(p *Posting, a Attempt) {
	age := tx.Now.Sub(p.Since)
	p.Tries, p.Ended = p.Tries+1, tx.Now
	switch {
	case p.Tally != nil || a.Latest != nil:
		tx.count(p, a)
	case a.Refusal == nil:
		tx.deliverOnce(p, a)
	case wire.Final(a.Refusal) && !p.awaitsTarget(a.Refusal):
		tx.Settle(p, wire.Failed, wire.AsError(a.Refusal), nil)
	case age >= GiveUp:
		tx.Settle(p, wire.Failed, gaveUp(a.Refusal), nil)
	default:
		tx.Requeue(p, p.Home, tx.Now.Add(p.destination().pause(age)), wire.AsError(a.Refusal))
	}
}

func gaveUp(last error) *wire.Error {
	// RFC 3463 section 3.5: delivery time expired.
	return wire.Expired.Errorf("no receipt in five days of trying; last, %v", last).WithStatus("5.4.7")
}

// Requeue sets the time of the next try at one home.
func (tx *Tx) Requeue(p *Posting, home keys.Domain, next tism.Time, reason *wire.Error) {
	tx.leaveQueue(p)
	if p.Tally == nil {
		p.Next, p.Tried = next, tx.Now
	} else if leg := p.Tally.Leg(home); leg != nil {
		leg.Next, leg.Tried = next, tx.Now
	}
	tx.joinQueue(p, reason)
}

// Settle takes a posting out of the queue, and tells its account the outcome.
func (tx *Tx) Settle(p *Posting, status wire.Status, reason *wire.Error, uncopied *target.Charter) {
	tx.leaveQueue(p)
	if p.Uncopied = nil; status == wire.Delivered {
		tx.listHere(p)
		p.Tally = nil
	}
	until, custody := tx.custody(p, uncopied)
	if p.Entry != nil {
		tx.Charge(p.Payer(), -p.Entry.Weight())
		tx.CountBacklog(p, -1)
		Bound.Delete(tx.Tx, p.BoundKey())
		if p.Mailing != nil {
			tx.ListBook().Settled(*p.Mailing, reason)
		}
	}
	p.Outcome.Status, p.Outcome.Reason, p.Entry, p.Next = status, reason, nil, 0
	if custody {
		tx.takeCustody(p, uncopied)
		tx.ForgetAt(p, until)
	} else {
		tx.LetGo(p)
	}
	tx.Save(p, true)
}

// LetGo leaves a settled posting with nothing but its outcome.
func (tx *Tx) LetGo(p *Posting) {
	tx.DropCustody(p)
	if p.Holds != (tism.ID{}) {
		tx.Release(p.Holds, p.Payer(), WithBody)
		p.Holds = tism.ID{}
	}
	keep := KeepDelivered
	if p.Mailing != nil {
		keep = 0
	} else if p.Outcome.Status == wire.Failed {
		keep = KeepFailed
	}
	tx.ForgetAt(p, tx.Now.Add(keep))
}

// ForgetAt sets when a posting ends. Zero is never.
func (tx *Tx) ForgetAt(p *Posting, until tism.Time) {
	tx.reschedule(p.Until, until, endPosting, p.Outcome.Entry[:])
	p.Until = until
}

// Save stores a posting and, if it has news, tells its account.
func (tx *Tx) Save(p *Posting, news bool) {
	if news && p.Mailing == nil {
		p.Outcome.Time = tx.Now
		p.Seq = tx.TellAccount(p.Account, Event{Outcome: p.Outcome.Entry}, p.Seq)
	}
	Postings.Put(tx.Tx, p.Outcome.Entry[:], *p)
}

// endPosting ends a custody, or else forgets an outcome, once its time has come.
func (tx *Tx) endPosting(id target.EntryID) {
	switch p, _ := Postings.Get(tx.Tx, id[:]); {
	case !p.Until.Passed(tx.Now):
	case p.Holds != tism.ID{}:
		tx.endCustody(id)
	default:
		tx.Charge(p.Payer(), -p.Weight())
		Events.Delete(tx.Tx, AccountTopic(p.Account).Key(p.Seq))
		Postings.Delete(tx.Tx, id[:])
		tx.DropSpare(&p)
	}
}
