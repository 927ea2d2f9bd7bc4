package outbox

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"sync"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/state"
	"example.org/ums/ua/letter"
)

const (
	reports kv.Table[wire.Outcome] = "reports" // entry
	// noticed has the failures of which the user has been given notice.
	noticed state.Table[bool] = "noticed" // message, slot
)

func memoCipher(voice keys.Secret) keys.Cipher { return voice.Cipher("memo") }

// KeepReports sets aside the outcomes in a page of the feed, until the state log
// has said which of them another device has dealt with.
func (tx Tx) KeepReports(feed wire.Feed) {
	memos := tx.memoCiphers()
	for _, event := range feed.Events {
		o := event.Outcome
		if o == nil {
			continue
		}
		// Receipts come by the thousand, and the pages that they left free would slow every
		// later opening of the cache. Most need nothing from the state log, or from their message.
		if n, ok := openMemo(memos, *o); ok && o.Status == wire.Delivered && (n.Uncopied || deliveries.Has(tx.DB, n.key())) {
			reports.Delete(tx.DB, o.Entry[:])
			tx.TakeOutcome(n, *o)
		} else if old, _ := reports.Get(tx.DB, o.Entry[:]); old.Time <= o.Time || o.Status.Settled() {
			reports.Put(tx.DB, o.Entry[:], *o)
		}
	}
}

// ReadReports takes in some of those, and reports whether there may be more.
func (tx Tx) ReadReports() (more bool) {
	const step = 500
	batch, memos := reports.Values(tx.DB, kv.Range{Limit: step}), tx.memoCiphers()
	for _, outcome := range batch {
		reports.Delete(tx.DB, outcome.Entry[:])
		if n, ok := openMemo(memos, outcome); ok {
			tx.TakeOutcome(n, outcome)
		}
	}
	return len(batch) == step
}

// memoCiphers returns what makes those of each of the user's generations, when first needed.
func (tx Tx) memoCiphers() func() []keys.Cipher {
	return sync.OnceValue(func() (all []keys.Cipher) {
		for _, voice := range tx.Self.Voices() {
			all = append(all, memoCipher(voice))
		}
		return all
	})
}

func openMemo(ciphers func() []keys.Cipher, o wire.Outcome) (n Note, ok bool) {
	for _, cipher := range ciphers() {
		if plain, err := cipher.Open(o.Memo, o.Entry[:]); err == nil && codec.DecodeLoose(plain, &n) == nil {
			return n, true
		}
	}
	return n, false
}

// supersededBy allows for outcomes that are met out of order. A receipt beats
// all, and the agent's word beats a failure that this device decided on by
// itself, since the post may have left just before.
func (d Delivery) supersededBy(outcome wire.Outcome) bool {
	switch {
	case d.Status == wire.Delivered, outcome.Status != wire.Queued && !outcome.Status.Settled():
		return false
	case outcome.Status == wire.Delivered, d.Reported == 0:
		return true
	}
	return d.Status == wire.Queued && (outcome.Status == wire.Failed || outcome.Time >= d.Reported)
}

// TakeOutcome records what has become of a post from any of the user's devices.
func (tx Tx) TakeOutcome(n Note, outcome wire.Outcome) {
	tx.Admit(n.Message)
	d, _ := tx.Delivery(n.Ref)
	tx.takeOutcome(d, n, outcome)
}

// TakeReceipt is TakeOutcome for a delivery that is here. It reports whether the outcome
// is that of its entry, and says that it is delivered.
func (tx Tx) TakeReceipt(ref Ref, outcome wire.Outcome) bool {
	d, ok := tx.Delivery(ref)
	if ok = ok && d.EntryID == outcome.Entry && outcome.Status == wire.Delivered; ok {
		tx.takeOutcome(d, d.Note, outcome)
	}
	return ok
}

func (tx Tx) takeOutcome(d Delivery, n Note, outcome wire.Outcome) {
	if !d.supersededBy(outcome) || tx.wasReaddressed(outcome) || outcome.Status != wire.Delivered && tx.missedClose(d, n, outcome) {
		return
	}
	d.Note, d.EntryID, d.Status, d.Reason, d.Reported = n, outcome.Entry, outcome.Status, nil, outcome.Time
	if outcome.Reason != nil {
		d.Reason = outcome.Reason.Tamed()
	}
	if d.Status == wire.Failed {
		d.Reason = cmp.Or(d.Reason, wire.Invalid.Errorf("no reason was given"))
		if !n.Internet && (d.Reason.Kind == wire.Closed || d.Reason.Kind == wire.NotFound) {
			tx.Bounced(n.Address, n.Target)
		}
		if !n.Internet && n.Address != "" && d.Reason.Kind == wire.NotFound {
			d.Reason.Message += "; their account may have been removed, and sending again looks the address up anew"
		}
		if tx.mayReaddress(d) {
			d.Status, d.Refusal, d.Reason, d.Entry = wire.Local, d.Reason, nil, nil
		} else if tx.keepFailed(d); !tx.Self.SendOnly() { // The user's other devices hear of it too.
			tx.notify(n, d.Reason, outcome.Time)
		}
	}
	tx.save(d)
}

// notify puts a delivery report (RFC 3464) in the inbox. Each device that learns of it
// seals the very same TISM, so the user sees one notice; and once it is logged
// no device makes it again, so one that was deleted stays so.
func (tx Tx) notify(n Note, why *wire.Error, when tism.Time) {
	row := state.Row(n.key())
	if _, done := noticed.Get(tx.State, row); done || n.Silent || n.To == "" || why.Kind == wire.Cancelled {
		return
	}
	noticed.Init(tx.State, row, true)
	if !when.Valid() || when > tx.Now.Add(target.MaxAhead/2) {
		when = tx.Now
	}
	report := letter.Report{
		Reporter: string(tx.Self.Domain()), To: string(tx.Self.Address()), Recipient: n.To,
		Status: statusOf(why), Reason: why.Message, Remote: n.Internet && smtpReply.MatchString(why.Message),
		Advice:  fmt.Sprintf("The message is %.10s, %q.\nTo send it again, find it with your mail client, or use `ums forward`.", n.Message, n.Subject),
		Subject: n.Subject, MessageID: n.MessageID,
		ID: fmt.Sprintf("report.%x@%s", n.Slot, tx.Self.Domain()), Date: when.Std(),
	}.Bytes()
	// The reason may be a stranger's words, so the user's signature must not vouch for it.
	summary, whole, err := intake.Summarise(bytes.NewReader(report), tism.Filed)
	if tx.Fail(err); err != nil {
		return
	}
	// The key depends on all that it seals, so it never seals two things.
	key := tx.Self.Speaker.Derive("notice", when.Bytes(), codec.Encode(tx.Self.Certificate), codec.Encode(summary), report)
	notice, err := tx.Self.SealSmall(tism.Draft{Summary: summary, Created: when, Body: whole}, tism.Key(key))
	if tx.Fail(err); err == nil {
		tx.keepOwn(notice, target.Box{})
	}
}

// smtpReply tells another server's words from the gateway's own.
var smtpReply = regexp.MustCompile(`^[45]\d\d\b`)

// statusOf returns the code of RFC 3463 for a failure.
func statusOf(why *wire.Error) string {
	known := map[wire.Kind]string{
		wire.NotFound: "5.1.1", wire.NoAgent: "5.1.2", wire.Closed: "5.2.1", wire.Full: "5.2.2",
		wire.TooLarge: "5.3.4", wire.Expired: "5.4.7", wire.Denied: "5.7.1",
	}
	return cmp.Or(why.Status, known[why.Kind], "5.0.0")
}
