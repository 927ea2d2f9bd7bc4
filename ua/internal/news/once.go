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

// stands reports whether the message is posted or on its way, and has not been taken back.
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
	try.Message = p.Messages[0].ID
	counts, err := try.record(ctx, d)
	if err != nil || counts != try.Message {
		d.Warn(d.Bodies.Remove(try.Message))
		return counts, err
	}
	made, err := d.Post(ctx, p)
	if err != nil || len(made[0]) == 0 || made[0][0].Message == counts {
		return counts, err
	}
	// An earlier try went after all, and the outbox has let that stand for this one.
	try.Message = made[0][0].Message
	return try.Message, d.Apply(func(s device.Tx) { attempts.Put(s.DB, try.key(s), try) })
}

// record notes an attempt unless an earlier one stands, and returns the message that counts.
func (a attempt) record(ctx context.Context, d *device.Device) (counts tism.ID, _ error) {
	doubted, err := device.Peek(d, func(s device.Tx) bool {
		first, tried := attempts.Get(s.DB, a.key(s))
		return tried && !first.stale(s.Now) && !first.stands(s)
	})
	if doubted {
		err = d.CatchUp(ctx) // The agent may have it, and only the answer have been lost.
	}
	if counts = a.Message; err != nil {
		return counts, err
	}
	err = d.Update(func(s device.Tx) error {
		first, tried := attempts.Get(s.DB, a.key(s))
		stands := tried && !first.stale(s.Now) && first.stands(s)
		if _, taken := spoolOf(s).Holder(a.MessageID); stands && first.Content == a.Content {
			counts = first.Message
		} else if stands || taken {
			return wire.Exists.Errorf("435 duplicate: an article with the Message-ID <%s> is posted already", a.MessageID)
		} else {
			forgetSome(s, a.key(s))
			attempts.Put(s.DB, a.key(s), a)
		}
		return nil
	})
	return counts, err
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
