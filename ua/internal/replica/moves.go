package replica

import (
	"errors"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// ErrMoved says that the account has moved since the profile was opened. It fails every
// transaction once another process has brought the cache to the new agent.
var ErrMoved = errors.New("your account has moved to another server")

// Is reports whether an address is the user's, or was before a move.
func (s *Self) Is(address keys.Address) bool {
	return address == s.Address() || slices.ContainsFunc(s.Moves, func(n target.MoveNotice) bool { return n.From.Address == address })
}

// AnswersTo reports whether a login is one of those addresses, or the name in one.
func (s *Self) AnswersTo(login string) bool {
	named := func(n target.MoveNotice) bool { return login == string(n.From.Address.Name()) }
	return s.Is(keys.Address(login)) || login == string(s.Address().Name()) || slices.ContainsFunc(s.Moves, named)
}

// IsGateway reports whether a certificate is that of the gateway at the user's agent, or
// at one that they have left.
func (s *Self) IsGateway(c keys.Certificate) bool {
	return s.IsPresentGateway(c) ||
		slices.ContainsFunc(s.Moves, func(n target.MoveNotice) bool { return isGateway(c, n.From.Address.Domain(), n.From.Agent) })
}

// IsPresentGateway is IsGateway without those that they have left.
func (s *Self) IsPresentGateway(c keys.Certificate) bool {
	return isGateway(c, s.Domain(), s.Agent.Key)
}

func isGateway(c keys.Certificate, domain keys.Domain, agent keys.Public) bool {
	return c.Address == wire.GatewayName.At(domain) && c.Issuer == agent
}

// homeOf returns where a target of the user's own is, given where it was made.
func (s *Self) homeOf(made keys.Domain) keys.Domain {
	if slices.ContainsFunc(s.Moves, func(n target.MoveNotice) bool { return n.From.Address.Domain() == made }) {
		return s.Domain()
	}
	return made
}

// Owned returns one of the user's own targets, even a state log that has been replaced.
func (tx *Tx) Owned(id target.ID) (*target.Access, bool) {
	if log := tx.Self.formerLog(id); log != nil {
		return log, true
	}
	t, held := tx.Held(id)
	return t.Access, held && t.Owns()
}

// OwnedSize returns about how much the user's own targets take up at an agent.
func (tx *Tx) OwnedSize() (size int64) {
	for _, access := range append(tx.owned(), tx.Self.StateLog) {
		for _, e := range entries.Scan(tx.DB, kv.Range{Prefix: access.ID[:]}) {
			if size += e.Entry.Weight(); e.boxed() {
				size += e.Entry.Pointer.Size
			}
		}
	}
	return size
}

// AdoptHome brings a cache that was last used before a move to the present agent, and
// reports whether it had to. The next sync then compares every list, as in a repair.
func (tx *Tx) AdoptHome() bool {
	p, self := tx.Progress(), tx.Self
	if p.Moves >= len(self.Moves) {
		return false
	}
	if tx.Advance(func(p *Progress) { p.Moves = len(self.Moves) }); p.Format == 0 {
		return false
	}
	tx.Advance(func(p *Progress) { p.Cursor, p.Repair, p.Settling, p.Endpoints = self.Since, true, true, nil })
	tx.unsift()
	for _, key := range witnesses.Keys(tx.DB, kv.Range{}) {
		witnesses.Delete(tx.DB, key)
	}
	if from := self.Moves[p.Moves].From.Address.Domain(); from != self.Domain() && !self.SendOnly() {
		tx.rehome(from)
	}
	return true
}

// rehome gives each of the user's targets the policy that the move did, or one that has
// this device's unsent changes too. No later change can then lead back to the old agent.
func (tx *Tx) rehome(from keys.Domain) {
	for _, access := range append(tx.owned(), tx.Self.StateLog) {
		terms := tx.ownCharterAt(access, from).Policy.Rehomed(from, tx.Self.Domain())
		if tx.Self.Moves.Last().ByRoot {
			terms.Serial += 1000 // Members may have policies that this device never saw.
		}
		charter, err := access.Enact(terms)
		if tx.Fail(err); err == nil {
			tx.KeepCharter(charter)
		}
	}
	for _, key := range chores.Keys(tx.DB, kv.Range{}) {
		if c, _ := chores.Get(tx.DB, key); c.Charter != nil {
			*c.Charter, _ = tx.Charter(c.Charter.ID())
			chores.Put(tx.DB, key, c)
		}
	}
}
