package imap

import (
	"strconv"

	"github.com/emersion/go-imap/v2/imapserver"

	"example.org/ums/ua"
)

// Poll follows each command that succeeds. The library withholds leave to
// expunge where sequence numbers must stay (RFC 9051 section 7.5.1).
func (s *session) Poll(_ *imapserver.UpdateWriter, mayExpunge bool) error {
	if command := s.conn.Command(); command == "NOOP" || command == "CHECK" {
		s.agent.Refresh(s.ctx)
	}
	return s.tellNews(mayExpunge)
}

func (s *session) Idle(_ *imapserver.UpdateWriter, stop <-chan struct{}) error {
	s.idling.Lock()
	defer s.idling.Unlock()
	// After a failure or a panic the client would wait for news that never comes.
	listening := false
	defer func() {
		if !listening {
			s.conn.Bye("[UNAVAILABLE] The folder cannot be watched any longer")
		}
	}()
	for s.ctx.Err() == nil {
		changed := s.agent.Changed()
		if err := s.tellNews(true); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-stop:
			listening = true
			return nil
		}
	}
	listening = true // Whoever ended the session has said why.
	return nil
}

// tellNews tells the client what has become of the selected folder.
func (s *session) tellNews(mayExpunge bool) error {
	f := s.selected
	if f == nil {
		return nil
	}
	if err := s.update(); err != nil {
		return s.reply(err)
	}
	if mayExpunge {
		for _, sequence := range f.TakeExpunged() {
			if err := s.conn.Untagged("%d EXPUNGE", sequence); err != nil {
				return err
			}
		}
	}
	if err := s.tellKeywords(f.Folder().Keywords); err != nil {
		return err
	}
	for _, c := range f.TakeChanged() {
		if err := s.tellFlags(c); err != nil {
			return err
		}
	}
	return s.tellArrivals()
}

func (s *session) tellArrivals() error {
	f := s.selected
	if !f.TakeArrivals() {
		return nil
	}
	if err := s.conn.Untagged("%d EXISTS", f.Count()); err != nil || f.rev2 {
		return err
	}
	return s.conn.Untagged("%d RECENT", f.CountRecent())
}

// tellKeywords must precede any use of flags that the client may not know.
func (s *session) tellKeywords(flags []ua.Flag) error {
	f := s.selected
	if !f.keywords.learn(flags) {
		return nil
	}
	defined := joinFlags(f.keywords.defined())
	if err := s.conn.Untagged("FLAGS (%s)", defined); err != nil || f.readOnly {
		return err
	}
	return s.conn.Untagged(`OK [PERMANENTFLAGS (%s \*)] Flags are kept`, defined)
}

// tellFlags writes the line itself, as the library would take three times as long for a
// folder's worth.
func (s *session) tellFlags(c ua.Copy) error {
	if err := s.tellKeywords(c.Flags); err != nil {
		return err
	}
	f := s.selected
	line := strconv.AppendUint(append(s.line[:0], "* "...), uint64(f.Sequence(c.Number)), 10)
	line = strconv.AppendUint(append(line, " FETCH (UID "...), uint64(c.Number), 10)
	s.line = append(append(append(line, " FLAGS ("...), joinFlags(f.flags(c))...), "))\r\n"...)
	_, err := s.conn.Write(s.line)
	return err
}
