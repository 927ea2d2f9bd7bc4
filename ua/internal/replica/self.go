package replica

import (
	"errors"
	"io"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/state"
)

// Self is the user, as one device has their keys. It is safe for concurrent use.
type Self struct {
	keyring.Ring
	Speaker keys.Speaker
	// Own holds the messages that the user files, such as copies of those sent.
	// A device that only sends can post to it, and has neither of the others.
	Own, Inbox, StateLog *target.Access
	Former               Former

	// Lender, if set before any use, is the agent in whose process the device runs.
	Lender wire.Lender

	clock   func() time.Time
	blinder *state.Blinder
	tag     state.DeviceTag

	mu       sync.Mutex    // guards what follows
	last     tism.Time     // the latest time given out
	ahead    time.Duration // how far the clock is known to be
	accesses map[accessKey]*target.Access
}

// NewSelf derives what follows from a keyring.
func NewSelf(ring keyring.Ring, clock func() time.Time) (self *Self, err error) {
	self = &Self{Ring: ring, Speaker: keys.NewSpeaker(ring.Certificate, ring.Voice), clock: clock, accesses: map[accessKey]*target.Access{}}
	tag := ring.Device.Commit("device tag")
	self.blinder, self.tag = state.NewBlinder(ring.Device), state.DeviceTag(tag[:])
	if ring.Own == nil {
		self.Own, self.Inbox, self.StateLog = FirstTargets(ring.Account)
		self.Former = deriveFormer(ring.Former)
	} else {
		self.Own, err = ring.Own.Unlock()
	}
	return self, err
}

// FirstTargets derives the targets that every account has.
func FirstTargets(account keys.Account) (own, inbox, stateLog *target.Access) {
	derive := func(label keys.Label) *target.Access {
		return target.New(keys.Secret(account).Derive(label), target.Lifetime{})
	}
	return derive("own"), derive("inbox"), derive("state log")
}

// Founding makes the card and first targets of a new account.
func Founding(address keys.Address, account keys.Account, identity keys.Identity) (*wire.Founding, error) {
	own, inbox, stateLog := FirstTargets(account)
	terms := MailboxTerms(address.Domain())
	route, err := inbox.Route(address.Domain())
	founding := &wire.Founding{Card: target.NewCard(address, account, identity, route)}
	for access, charter := range map[*target.Access]*target.Charter{own: &founding.Own, inbox: &founding.Inbox, stateLog: &founding.State} {
		if err == nil {
			*charter, err = access.Enact(terms)
		}
	}
	return founding, err
}

// Address returns the user's address.
func (s *Self) Address() keys.Address { return s.Certificate.Address }

// Domain returns that of the user's agent.
func (s *Self) Domain() keys.Domain { return s.Agent.Domain }

// Root returns the user's lasting public key.
func (s *Self) Root() keys.Public { return s.Certificate.Identity.Root }

// SendOnly reports whether the device lacks the keys that open anything.
func (s *Self) SendOnly() bool { return s.StateLog == nil }

// Now does not repeat, so messages sort in the order in which they were sent,
// unless the clock has been put right by a long way.
func (s *Self) Now() tism.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := tism.At(s.clock().Add(-s.ahead))
	if s.last++; s.last < now || s.last > now.Add(time.Minute) {
		s.last = now
	}
	return s.last
}

// CompareClocks takes the agent's time, and returns how far this device's clock
// is ahead of it. From then on Now gives the earlier of the two, give or take a
// minute, so neither clock can delete or fail anything by being wrong.
func (s *Self) CompareClocks(theirs tism.Time) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	ahead := tism.At(s.clock()).Sub(theirs)
	if s.ahead = 0; ahead > time.Minute && theirs > 0 {
		s.ahead = ahead
	}
	return ahead
}

// accessKey says how an access was come by: from a seed, or by unlocking.
type accessKey struct {
	seed    keys.Secret
	target  target.ID
	secrets target.Secrets
}

// Unlock is [target.Unlock], remembered, since the keys are slow to make.
func (s *Self) Unlock(id target.ID, d target.Descriptor, have target.Secrets) (*target.Access, error) {
	return s.remember(accessKey{target: id, secrets: have}, func() (*target.Access, error) {
		if d.ID() != id {
			return nil, errors.New("the descriptor is not that of the target")
		}
		return target.Unlock(d, have)
	})
}

// Mailbox is [target.New] for a target that keeps for ever, remembered likewise.
func (s *Self) Mailbox(seed keys.Secret) *target.Access {
	access, _ := s.remember(accessKey{seed: seed}, func() (*target.Access, error) { return target.New(seed, target.Lifetime{}), nil })
	return access
}

func (s *Self) remember(key accessKey, build func() (*target.Access, error)) (*target.Access, error) {
	const remembered = 1000
	s.mu.Lock()
	defer s.mu.Unlock()
	if access := s.accesses[key]; access != nil {
		return access, nil
	}
	if len(s.accesses) == remembered {
		clear(s.accesses)
	}
	access, err := build()
	s.accesses[key] = access
	return access, err
}

// Sealed is a TISM with what its poster knows of it.
type Sealed struct {
	ID      tism.ID
	TISM    *tism.TISM
	Key     tism.Key
	Summary tism.Summary
	// PassedOn is set unless this device has just sealed it.
	PassedOn bool
}

// SealSmall seals a draft whose body travels with its entry.
func (s *Self) SealSmall(draft tism.Draft, key tism.Key) (Sealed, error) {
	t, err := tism.Seal(draft, s.Speaker, key, io.Discard)
	if err != nil {
		return Sealed{}, err
	}
	if t.Large() {
		return Sealed{}, errors.New("a body is too large for its purpose")
	}
	return Sealed{ID: t.ID(), TISM: t, Key: key, Summary: draft.Summary}, nil
}

// Post makes the entry by which the user adds a message to a target.
func (s *Self) Post(to *target.Access, message Sealed, box target.Box) (target.Item, error) {
	return s.PostAt(to, message, box, s.Now())
}

// PostAt is Post for an entry that is to count as made at some time.
func (s *Self) PostAt(to *target.Access, message Sealed, box target.Box, at tism.Time) (target.Item, error) {
	if box.Key = message.Key; message.PassedOn {
		box.Poster = &s.Certificate
	}
	return to.Append(target.Posting{TISM: message.TISM, Box: box, Home: s.Domain(), Time: max(at, message.TISM.Created)}, s.Speaker)
}
