package outbox

import (
	"errors"
	"fmt"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
)

// giveUp is how long a message is tried from this device. It fails only once
// the user's own agent has been asked after that.
const giveUp = 5 * 24 * time.Hour

// Hopeless reports whether a look-up has failed in a way that no retry can mend.
func Hopeless(err error) bool {
	_, changed := errors.AsType[*people.KeyChangedError](err)
	return changed || wire.Final(err)
}

// LookedUp goes on with a delivery that had no way to its recipient.
func (tx Tx) LookedUp(ref Ref, found Finding) {
	d, _ := tx.Delivery(ref)
	if d.Status != wire.Local || d.Entry != nil {
		return
	}
	if d.Refusal != nil {
		if found.Err == nil || Hopeless(found.Err) {
			tx.readdress(d)
		} else {
			tx.HoldBack(ref, found.Err)
		}
		return
	}
	t, _ := tx.TISM(d.Message)
	message := replica.Sealed{ID: d.Message, TISM: t, Key: d.Key, PassedOn: d.PassedOn, Summary: tism.Summary{Subject: d.Subject, MessageID: d.MessageID}}
	switch {
	case (len(found.Members)+len(found.Legs) > 0 || found.Group != nil) && d.Aloof:
		found.Err = wire.NotFound.Errorf("%s is not one person", d.To)
	case found.Group != nil:
		d.To, d.Address, d.Mailbox, d.Invite = found.Group.Label, "", "", found.Group.Invite
		tx.address(&d, t, Finding{})
	case len(found.Legs) > 0:
		tx.branch(&d, message, found.Legs)
		tx.save(d)
		found.Err = found.Legs[0].Err
	case len(found.Members) > 0:
		for _, r := range found.stand(d.Recipient()) {
			tx.add(message, tx.deliveryTo(r, d.ReturnPath), Finding{})
		}
		d.Status = wire.Delivered
	case !Hopeless(found.Err):
		tx.address(&d, t, found)
	}
	switch {
	case d.Entry != nil || d.Status != wire.Local:
		tx.save(d)
	case found.Err != nil:
		tx.HoldBack(ref, found.Err)
	case d.Missed != target.ID{}:
		tx.HoldBack(ref, tx.afterClose(d))
	}
}

// HoldBack records why a delivery has not left this device. If that is for good,
// it fails, and the user gets a notice.
func (tx Tx) HoldBack(ref Ref, why error) {
	d, _ := tx.Delivery(ref)
	// A delivery that seems made in the future was made by a clock that was
	// wrong, and has no less long to wait.
	if age := tx.Now.Sub(d.Slot.Since()); !wire.Final(why) && !d.Own && age.Abs() > giveUp {
		why = wire.Expired.Errorf("it cannot leave this device within five days: %v", why)
	}
	reason := wire.AsError(why)
	if d.Status != wire.Local || d.Reason != nil && *d.Reason == *reason && !wire.Final(why) {
		return
	}
	if d.Reason = reason; wire.Final(why) {
		d.Status = wire.Failed
		tx.keepFailed(d)
		tx.notify(d.Note, reason, tx.Now)
	}
	tx.save(d)
}

// HoldAllBack is HoldBack for every delivery that is unsent.
func (tx Tx) HoldAllBack(why error) {
	var all []Ref
	for d := range tx.Unsent() {
		all = append(all, d.Ref)
	}
	for _, ref := range all {
		tx.HoldBack(ref, why)
	}
}

// FirstTry returns a new delivery as it stands after the first try to hand it
// over, which met trouble if that is not nil. A sender who is there to hear it
// is told at once of their own full quota or revoked device, and needs no notice
// and no copy of what was not sent.
func (tx Tx) FirstTry(ref Ref, trouble error) (Delivery, bool) {
	d, ok := tx.Delivery(ref)
	if d.Status != wire.Local {
		return d, ok
	}
	if d.Reason == nil && trouble != nil {
		d.Reason = wire.AsError(trouble)
	}
	if d.Entry != nil && d.Reason != nil && (d.Reason.Kind == wire.Full || d.Reason.Kind == wire.Denied) {
		if d.Status = wire.Failed; d.Own {
			tx.Withdraw(d.Entry.Header)
		}
	}
	tx.save(d)
	return d, ok
}

// Load is deliveries that go in one request: small messages, or one large one.
type Load struct {
	Deliveries []Delivery
	Posts      []wire.Post
}

// Large returns the load's message if that is a large one, or else nil.
func (l Load) Large() *tism.TISM {
	if len(l.Posts) > 0 && large(l.Posts[0]) {
		return l.Posts[0].Item.TISM
	}
	return nil
}

func large(p wire.Post) bool { return p.Item.TISM != nil && p.Item.TISM.Large() }

// Halve splits a load between two of its messages, if it has more than one.
func (l Load) Halve() (left, right Load, ok bool) {
	var starts []int
	for i := 1; i < len(l.Deliveries); i++ {
		if l.Deliveries[i].Message != l.Deliveries[i-1].Message {
			starts = append(starts, i)
		}
	}
	if len(starts) == 0 {
		return Load{}, Load{}, false
	}
	at := starts[len(starts)/2]
	return Load{l.Deliveries[:at], l.Posts[:at]}, Load{l.Deliveries[at:], l.Posts[at:]}, true
}

// Fresh has the deliveries that have just been put in the outbox, as they will be sent.
// They then need not be read back.
type Fresh struct {
	packed map[Ref]packed
	// Until, unless zero, is the last message to be sent now. Later ones have a turn of their own.
	Until tism.ID
}

// Empty reports whether all have been taken.
func (f Fresh) Empty() bool { return len(f.packed) == 0 }

type packed struct {
	Delivery
	post wire.Post
}

// Pack returns the Fresh of some plans.
func (tx Tx) Pack(plans []Plan) Fresh {
	fresh, packer := Fresh{packed: make(map[Ref]packed, len(plans))}, tx.packer()
	for _, p := range plans {
		for _, d := range p.Deliveries {
			if d.Entry != nil {
				fresh.packed[d.Ref] = packed{d, packer.postOf(d, target.Item{Entry: *d.Entry, TISM: p.TISM})}
			}
		}
	}
	return fresh
}

// NextLoad gathers the unsent deliveries that have entries, after those of the
// load before, which is empty at first. What it takes from fresh is gone from that.
func (tx Tx) NextLoad(before Load, fresh Fresh) Load {
	var next Load
	var budget wire.Budget
	var r kv.Range
	if len(before.Deliveries) > 0 {
		r.After = before.Deliveries[len(before.Deliveries)-1].key()
	}
	packer := tx.packer()
	for key := range unsent.ScanKeys(tx.DB, r) {
		ref := refOf(key)
		if fresh.Until != (tism.ID{}) && ref.Message.Compare(fresh.Until) > 0 {
			break
		}
		d, ok := fresh.packed[ref]
		if !ok {
			if d.Delivery, _ = tx.Delivery(ref); d.Entry == nil {
				continue
			}
			d.post = packer.asPost(d.Delivery)
		}
		other := len(next.Posts) > 0 && next.Deliveries[0].Message != d.Message
		if other && (large(d.post) || next.Large() != nil) || !budget.Take(d.post.Weight()) {
			break
		}
		delete(fresh.packed, ref)
		next.Deliveries, next.Posts = append(next.Deliveries, d.Delivery), append(next.Posts, d.post)
	}
	return next
}

// firstLoad is NextLoad for deliveries that are not in the outbox.
func (tx Tx) firstLoad(p Plan) (first Load) {
	var budget wire.Budget
	packer := tx.packer()
	for _, d := range p.Deliveries {
		if d.Entry == nil {
			continue
		}
		post := packer.postOf(d, target.Item{Entry: *d.Entry, TISM: p.TISM})
		if !budget.Take(post.Weight()) {
			break
		}
		first.Deliveries, first.Posts = append(first.Deliveries, d), append(first.Posts, post)
	}
	return first
}

// packer makes posts of deliveries. It asks once where each target is, since a charter
// is slow to read.
type packer struct {
	tx     Tx
	memos  keys.Cipher
	places map[whereTo]wire.Place
}

type whereTo struct {
	target  target.ID
	home    keys.Domain
	mirrors target.Domains
}

func (tx Tx) packer() packer { return packer{tx, memoCipher(tx.Self.Voice), map[whereTo]wire.Place{}} }

func (p packer) asPost(d Delivery) wire.Post {
	item, ok := p.tx.Item(*d.Entry)
	if !ok {
		p.tx.Fail(fmt.Errorf("the outbox has lost message %s", d.Message))
	}
	return p.postOf(d, item)
}

func (p packer) postOf(d Delivery, item target.Item) wire.Post {
	post := wire.Post{Item: item, Home: d.Home, Internet: d.Internet}
	if !d.Own && d.Mailbox == "" {
		to := whereTo{d.Entry.Target, d.Home, d.Invite.Mirrors}
		place, known := p.places[to]
		if !known {
			place = p.tx.Place(to.target, to.home, to.mirrors.List()...)
			p.places[to] = place
		}
		post.Home, post.Mirrors = place.Home, place.Mirrors
	}
	if !d.Own {
		post.Memo = p.memos.Seal(codec.Encode(d.Note), d.EntryID[:])
	}
	return post
}

// Submitted records that the agent has confirmed a load.
func (tx Tx) Submitted(l Load, reply wire.Submitted) error {
	tx.Witness(reply.Witness)
	outcomes := reply.Outcomes
	for _, d := range l.Deliveries {
		outcome := wire.Outcome{Status: wire.Delivered}
		if !d.Own {
			if len(outcomes) == 0 || outcomes[0].Entry != d.EntryID {
				return errors.New("the server's answer does not fit the posts")
			}
			outcome, outcomes = outcomes[0], outcomes[1:]
		}
		if stored, ok := tx.Delivery(d.Ref); ok {
			tx.takeOutcome(stored, d.Note, outcome)
		}
	}
	return nil
}
