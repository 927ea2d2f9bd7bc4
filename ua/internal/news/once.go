package news

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
)

// attempts has the articles that this device has lately tried to post.
const attempts kv.Table[attempt] = "article-attempts" // blinded Message-ID, or else content

// How long the same bytes count as a second try. Without a Message-ID or a Date, they
// may well be a new article, such as a script's daily "backup done".
const (
	markedRetry = 30 * 24 * time.Hour
	bareRetry   = 10 * time.Minute
)

// attempt is an article as its newsreader sent it, and the message that it became.
type attempt struct {
	MessageID string    `cbor:"1,keyasint,omitempty"`
	Dated     bool      `cbor:"2,keyasint,omitempty"`
	Content   keys.Hash `cbor:"3,keyasint"`
	Message   tism.ID   `cbor:"4,keyasint"`
}

func (a attempt) key(s device.Tx) kv.Key { return s.Blind(cmp.Or(a.MessageID, string(a.Content[:]))) }

func (a attempt) stale(now tism.Time) bool {
	age := now.Sub(a.Message.Time())
	return age > markedRetry || a.MessageID == "" && !a.Dated && age > bareRetry
}

// stands reports whether the message is posted or on its way.
func (a attempt) stands(s device.Tx) bool {
	_, shown := spoolOf(s).Record(a.Message)
	return shown || slices.ContainsFunc(s.Deliveries(a.Message), func(d outbox.Delivery) bool {
		return !d.Own && d.Status != wire.Failed && !s.Met(d.Target, d.EntryID)
	})
}

// postOnce hands the agent a sealed article, unless that repeats one which stands.
// It returns the message that counts. The attempt is on disk before the message
// can be anywhere, so not even a crash between the two lets a retry through.
func postOnce(ctx context.Context, d *device.Device, try attempt, p device.Posting) (tism.ID, error) {
	d.Injecting.Lock()
	defer d.Injecting.Unlock()
	// What was sealed is not what the newsreader sent, and may differ between tries.
	p.Insist.Content, p.Insist.Note = try.Content, try.record
	first, err := device.View(d, func(s device.Tx) (tism.ID, error) { return try.repeats(s, p.Insist.Try) })
	if err != nil || first != (tism.ID{}) {
		d.Warn(d.Bodies.Remove(p.Messages[0].ID))
		return first, err
	}
	made, err := d.Post(ctx, p)
	if err != nil {
		return tism.ID{}, err
	}
	return made[0].Message, nil
}

// repeats returns the message that an article has been posted as, or zero if it is for
// the device to post. That goes on with a first try whose poster was refused.
func (a attempt) repeats(s device.Tx, as outbox.Try) (none tism.ID, _ error) {
	first, tried := attempts.Get(s.DB, a.key(s))
	stands := tried && !first.stale(s.Now) && first.stands(s)
	_, refused := s.Earlier(as)
	_, taken := spoolOf(s).Holder(a.MessageID)
	switch same := first.Content == a.Content; {
	case stands && same && refused:
	case stands && same:
		return first.Message, nil
	case stands || taken:
		return none, wire.Exists.Errorf("435 duplicate: an article with the Message-ID <%s> is posted already", a.MessageID)
	}
	return none, nil
}

func (a attempt) record(s device.Tx, message tism.ID) {
	forgetSome(s, a.key(s))
	a.Message = message
	attempts.Put(s.DB, a.key(s), a)
}

// forgetSome drops the stale ones among a few attempts. Keys fall at random, so
// each comes up in time.
func forgetSome(s device.Tx, after kv.Key) {
	for _, key := range attempts.Keys(s.DB, kv.Range{After: after, Limit: 4}) {
		if a, _ := attempts.Get(s.DB, key); a.stale(s.Now) {
			attempts.Delete(s.DB, key)
		}
	}
}
