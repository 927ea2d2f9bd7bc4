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
	"example.org/ums/ua/internal/replica"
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
	// Doubted is set, and the message retained, until the agent says that it has it. It may
	// have it all the same, so a second try posts that message again and not a new one.
	// Readers take two posts of one message for one.
	Doubted *doubted `cbor:"5,keyasint,omitempty"`
}

type doubted struct {
	Key     tism.Key     `cbor:"1,keyasint"`
	Summary tism.Summary `cbor:"2,keyasint"`
}

func (a attempt) holder() kv.Key { return kv.Join(a.Message[:], []byte(attempts)) }

// replace puts an attempt that is not in doubt, or is yet to be retained, in the place of any earlier one.
func (a attempt) replace(s device.Tx) {
	if earlier, ok := attempts.Get(s.DB, a.key(s)); ok {
		s.Release(earlier.holder())
	}
	attempts.Put(s.DB, a.key(s), a)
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
	fresh := p.Messages[0]
	message, stands, err := try.record(d, fresh)
	if err != nil || message.ID != fresh.ID {
		d.Warn(d.Bodies.Remove(fresh.ID))
	}
	if err != nil || stands {
		return message.ID, err
	}
	p.Messages = []replica.Sealed{message}
	made, err := d.Post(ctx, p)
	if err != nil {
		return message.ID, err
	}
	if try.Message = message.ID; len(made[0]) > 0 {
		try.Message = made[0][0].Message // The outbox may have let an earlier try stand for this one.
	}
	d.Warn(d.Apply(try.replace))
	return try.Message, nil
}

// record notes an attempt, and returns the message that counts: an earlier one that
// stands or is in doubt, or else the fresh one.
func (a attempt) record(d *device.Device, fresh replica.Sealed) (counts replica.Sealed, stands bool, _ error) {
	err := d.Update(func(s device.Tx) error {
		first, tried := attempts.Get(s.DB, a.key(s))
		tried = tried && !first.stale(s.Now)
		same := tried && first.Content == a.Content
		_, taken := spoolOf(s).Holder(a.MessageID)
		kept, retained := s.TISM(first.Message)
		switch stands = tried && first.stands(s); {
		case stands && same:
			counts.ID, first.Doubted = first.Message, nil
			first.replace(s)
		case stands || taken:
			return wire.Exists.Errorf("435 duplicate: an article with the Message-ID <%s> is posted already", a.MessageID)
		case same && first.Doubted != nil && retained:
			counts = replica.Sealed{ID: first.Message, TISM: kept, Key: first.Doubted.Key, Summary: first.Doubted.Summary}
		default:
			forgetSome(s, a.key(s))
			counts, a.Message, a.Doubted = fresh, fresh.ID, &doubted{fresh.Key, fresh.Summary}
			a.replace(s)
			s.Retain(a.holder(), fresh.TISM)
		}
		return nil
	})
	return counts, stands, err
}

// forgetSome drops the stale ones among a few attempts. Keys fall at random, so
// each comes up in time.
func forgetSome(s device.Tx, after kv.Key) {
	for _, key := range attempts.Keys(s.DB, kv.Range{After: after, Limit: 4}) {
		if a, _ := attempts.Get(s.DB, key); a.stale(s.Now) {
			attempts.Delete(s.DB, key)
			s.Release(a.holder())
		}
	}
}
