package irc

import "time"

const (
	// A PING follows posts at once in a quiet conversation. In a busy one it comes
	// once in askEvery, or after askAfter posts.
	askBurst = 20
	askEvery = 500 * time.Millisecond
	askAfter = 1000
)

// askSoon has the client confirm the posts that it was sent.
func (s *session) askSoon() {
	switch unasked := s.place.Unasked(); {
	case unasked == 0:
	case unasked >= askAfter || s.asks.Allow():
		s.ask()
	case s.askDue == nil:
		s.askDue = time.After(askEvery)
	}
}

func (s *session) ask() {
	s.askDue = nil
	s.link.Send(nil, "", "PING", s.place.Ask())
}

func (s *session) pong(r request) error {
	if s.place != nil {
		s.place.Answer(r.Params)
	}
	return nil
}

// checkPulse pings a silent client, and drops one that stays so (RFC 2812 section 3.7.2).
func (s *session) checkPulse() error {
	switch silence := time.Since(s.heard); {
	case silence > 2*s.config.Patience:
		return farewell("Ping timeout")
	case silence > s.config.Patience:
		s.ask()
	}
	return nil
}
