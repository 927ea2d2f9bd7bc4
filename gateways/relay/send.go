package relay

import (
	"bufio"
	"errors"
	"fmt"
	"net/textproto"
	"slices"
	"strconv"

	"example.org/ums/ta/wire"
)

// send offers the mail to those who are pending, and records how each fares.
func (s *session) send(e envelope, m *mail) {
	if limit := s.sizeLimit(); limit > 0 && m.size() > limit {
		e.pending().fail(failure(wire.TooLarge, "5.3.4", "the message has %d bytes, and %s takes %d at most", m.size(), s.host, limit))
	}
	for _, to := range e.pending() {
		if !s.offers("SMTPUTF8") && (to.path.international() || e.from.international()) {
			to.result = failure(wire.Invalid, "5.6.7", "%s takes only addresses in ASCII", s.host) // RFC 6531, section 3.2
		}
	}
	// A host that takes only so many recipients at a time gets the message again.
	for left := e.pending(); len(left) > 0; {
		left = s.transact(e.from, left, m)
	}
}

// sizeLimit returns 0 if the host states none (RFC 1870, section 4).
func (s *session) sizeLimit() (limit int64) {
	if words := s.extensions["SIZE"]; len(words) > 0 {
		limit, _ = strconv.ParseInt(words[0], 10, 64)
	}
	return limit
}

// transact sends the mail once. If some took it, it returns those for whom
// there was no room in the envelope.
func (s *session) transact(from path, all recipients, m *mail) (surplus recipients) {
	if _, err := s.command(2, "MAIL FROM:"+string(from)+s.parameters(from, all, m)); err != nil {
		all.fail(s.explain(err))
		return nil
	}
	var accepted recipients
	for i, to := range all {
		r, err := s.command(2, "RCPT TO:"+string(to.path))
		if s.broken {
			slices.Concat(accepted, all[i:]).fail(s.explain(err))
			return nil
		}
		if err == nil {
			accepted = append(accepted, to)
		} else if to.result = s.explain(err); r.crowded() {
			surplus = append(surplus, to)
		}
	}
	if len(accepted) == 0 {
		return nil
	}
	if err := s.data(m); err != nil {
		accepted.fail(s.explain(err))
		return nil
	}
	accepted.succeed()
	return surplus
}

// parameters are those of MAIL. Eight-bit text goes as it is even to a host
// that does not offer 8BITMIME: such hosts take it, and recoding would undo the
// signature. SMTPUTF8 is asked for only when an address needs it, since it
// makes the next host but one a reason to return the mail.
func (s *session) parameters(from path, all recipients, m *mail) (text string) {
	if s.offers("SIZE") {
		text += fmt.Sprintf(" SIZE=%d", m.size())
	}
	if s.offers("8BITMIME") && m.content.eightBit {
		text += " BODY=8BITMIME"
	}
	if from.international() || slices.ContainsFunc(all, func(to *recipient) bool { return to.path.international() }) {
		text += " SMTPUTF8"
	}
	return text
}

// data writes the final dot only after the whole message. Short of that it
// leaves the session broken, so that the host sees it end and keeps nothing.
func (s *session) data(m *mail) error {
	if _, err := s.command(3, "DATA"); err != nil {
		return err
	}
	content := textproto.NewWriter(bufio.NewWriterSize(s, 32<<10)).DotWriter()
	if err := m.writeTo(content); err != nil {
		s.broken = true
		return err
	}
	s.awaitsVerdict.Store(true)
	if err := content.Close(); err != nil {
		return err
	}
	r, err := s.expect(2, verdictTimeout)
	s.awaitsVerdict.Store(r.code == 0)
	return err
}

func (s *session) explain(err error) *wire.Error {
	if refusal, ok := errors.AsType[reply](err); ok {
		return refusal.verdict(s.host)
	}
	if known, ok := errors.AsType[*wire.Error](err); ok {
		return known // It is from the message's source.
	}
	return failure(wire.Unavailable, "4.4.2", "sending to %s: %v", s.host, err)
}
