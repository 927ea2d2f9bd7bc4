package outbox

import (
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
)

// A sender who insists is refused unless the agent takes the message at once. Until it has,
// the deliveries stay out of the outbox, so nothing else submits them. The agent may have
// them despite a refusal, so a second try offers those same entries. Other entries for the
// same TISM would not do: each would leave as internet mail.
const (
	attempts kv.Table[attempt] = "attempts" // message
	tried    kv.Table[tism.ID] = "tried"    // blinded content
)

const (
	// bareRetry is how long a bare message counts as a second try. Any other does for giveUp.
	bareRetry = time.Hour
	// maxAttempts bounds what refusals leave behind, which no quota counts.
	maxAttempts = 1000
)

// Try is what a sender has handed over, before anything was added to it.
type Try struct {
	// Content is the same for each try at one message, and covers its recipients.
	Content keys.Hash
	// Bare is set if it has neither a Message-ID nor a Date. The same bytes may then well be
	// a new message, such as a script's daily "backup done".
	Bare bool
}

// attempt is a message whose sender has not been told that it is sent. It does not retain
// a large body: an agent that has taken the message has that too.
type attempt struct {
	Tried      kv.Key          `cbor:"1,keyasint"`
	Generation keys.Generation `cbor:"2,keyasint,omitempty"`
	// Plan is nil once the deliveries are in the outbox.
	Plan *Plan `cbor:"3,keyasint,omitempty"`
}

func (tx Tx) keyOf(try Try) kv.Key { return tx.Blind(string(try.Content[:])) }

// Attempt makes the entries of a new message, in the place of any earlier try's. It returns
// those that the agent must take before [Tx.Admit], or else why there are none.
func (tx Tx) Attempt(try Try, message replica.Sealed, a Addressing) (Load, error) {
	p, err := tx.Course(a).Plan(message)
	if err != nil {
		return Load{}, err
	}
	p = tx.withoutTwin(p)
	load := tx.firstLoad(p)
	if at := slices.IndexFunc(p.Deliveries, func(d Delivery) bool { return d.Uncopied }); at >= 0 && len(load.Posts) == 0 {
		if why := p.Deliveries[at].Reason; why != nil {
			return load, why
		}
		return load, wire.Unavailable.Errorf("there is no way to %s just now; try again later", p.Deliveries[at].To)
	}
	key := tx.keyOf(try)
	if earlier, ok := tried.Get(tx.DB, key); ok {
		tx.EndAttempt(earlier)
	}
	if all := attempts.Keys(tx.DB, kv.Range{Limit: maxAttempts}); len(all) == maxAttempts {
		tx.EndAttempt(tism.ID(all[0]))
	}
	attempts.Put(tx.DB, message.ID[:], attempt{key, tx.Self.Generation(), &p})
	tried.Put(tx.DB, key, message.ID)
	return load, nil
}

// Earlier returns the message that a try repeats, if its sender was not told that it is sent.
func (tx Tx) Earlier(try Try) (tism.ID, bool) {
	first, ok := tried.Get(tx.DB, tx.keyOf(try))
	age := tx.Now.Sub(first.Time())
	return first, ok && age <= giveUp && (!try.Bare || age <= bareRetry)
}

// Resume is Earlier, with what to offer the agent again. That is nothing if the agent is
// known to have it.
func (tx Tx) Resume(try Try, again replica.Sealed) (first tism.ID, _ Load, ok bool) {
	if first, ok = tx.Earlier(try); !ok {
		return first, Load{}, false
	}
	a, _ := attempts.Get(tx.DB, first[:])
	if a.Plan == nil || slices.ContainsFunc(a.Plan.Deliveries, tx.hasCome) {
		return first, Load{}, true
	}
	if tx.SavedAlready(again.Summary, again.TISM.Size) {
		a.Plan.Deliveries = slices.DeleteFunc(a.Plan.Deliveries, func(d Delivery) bool { return d.Own })
		attempts.Put(tx.DB, first[:], a)
	}
	load := tx.firstLoad(*a.Plan)
	return first, load, len(load.Posts) > 0 && a.Generation == tx.Self.Generation()
}

// hasCome reports whether a planned delivery's entry has come back from the agent.
func (tx Tx) hasCome(d Delivery) bool { return d.Entry != nil && tx.Entered(d.Entry.Header) }

// Admit puts the deliveries of an attempt in the outbox, unless they are there. It is for
// when the agent has any of them, since the rest must then follow.
func (tx Tx) Admit(message tism.ID) {
	if a, _ := attempts.Get(tx.DB, message[:]); a.Plan != nil {
		p := *a.Plan
		a.Plan = nil
		attempts.Put(tx.DB, message[:], a)
		tx.carryOut(p)
	}
}

// Attempted reports whether a message's sender is yet to be told that it is sent, and
// whether it is in the outbox all the same.
func (tx Tx) Attempted(message tism.ID) (open, admitted bool) {
	a, open := attempts.Get(tx.DB, message[:])
	return open, open && a.Plan == nil
}

// EndAttempt forgets an attempt, so that the same bytes are a new message.
func (tx Tx) EndAttempt(message tism.ID) {
	if a, ok := attempts.Get(tx.DB, message[:]); ok {
		attempts.Delete(tx.DB, message[:])
		tried.Delete(tx.DB, a.Tried)
	}
}

func (tx Tx) endOldAttempts() {
	for _, key := range attempts.Keys(tx.DB, kv.Range{}) {
		if message := tism.ID(key); tx.Now.Sub(message.Time()) > giveUp {
			tx.EndAttempt(message)
		}
	}
}
