package irc

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/irc/internal/bookmark"
	"example.org/ums/gateways/irc/internal/link"
	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// readAhead is how many of a client's lines wait to be obeyed, and so the most in one commit.
const readAhead = wire.MaxItems

// session is one connection. One goroutine has all of its state, and alone writes to
// the client. Its helpers read the client, the listener and presence, and end with ctx.
type session struct {
	server  *Server
	config  *Config
	door    door.Door
	conn    net.Conn
	link    *link.Link
	ctx     context.Context
	stop    context.CancelFunc
	helpers sync.WaitGroup

	encrypted, welcomed bool
	caps                capabilities
	arrival             arrival
	// nick is "*" until the client is welcomed.
	nick string

	agent    *ua.Login
	self     spell.Person
	listener *ua.Listener
	place    *bookmark.Place
	news     chan news
	// obtaining is set while news is told in the middle of a JOIN.
	obtaining bool
	// bell rings when another connection changes who is in one of the channels.
	bell bell
	// began is when the client logged in, and heard when it last sent anything.
	began, heard time.Time

	channels  map[string]*channel // by the target's name
	draft     draft
	multiline *multiline
	batches   int
	// earliest has the first post that HISTORY or a replay has shown of a conversation.
	earliest map[string]ua.Point
	// recapped has the posts that were shown from history, and that the listener may bring.
	recapped map[placed]bool
	screen   screen
	sources  map[spell.Person]string
	awayText string

	// asks paces the PINGs that follow posts, and askDue is set while one waits for its turn.
	asks   *rate.Limiter
	askDue <-chan time.Time
}

func newSession(ctx context.Context, server *Server, conn net.Conn, d door.Door) *session {
	s := &session{
		server: server, config: &server.config, door: d, conn: conn, link: link.New(conn, server.config.Patience), nick: "*",
		channels: map[string]*channel{}, earliest: map[string]ua.Point{}, sources: map[spell.Person]string{},
		recapped: map[placed]bool{}, asks: rate.NewLimiter(rate.Every(askEvery), askBurst),
		news: make(chan news), bell: make(bell, 1),
	}
	s.ctx, s.stop = context.WithCancel(ctx)
	if s.encrypted = d.Implicit; s.encrypted {
		s.link.StartTLS(d.TLS)
	}
	return s
}

func (s *session) run() {
	defer s.close()
	s.readUntil(time.Now().Add(s.config.Patience))
	err := s.register()
	if s.readUntil(time.Time{}); err == nil {
		err = s.converse()
	}
	s.sayGoodbye(err)
}

func (s *session) readUntil(deadline time.Time) {
	_ = s.conn.SetReadDeadline(deadline) // If it is closed, reading ends anyway.
}

func (s *session) close() {
	s.stop()
	s.link.Close()
	s.helpers.Wait()
	if s.awayText != "" && s.awayText == s.agent.Away() {
		s.logFailure("end an away text", s.agent.SetAway(""))
	}
	if s.listener != nil {
		s.logFailure("keep its place", s.listener.Close())
	}
	if s.agent != nil {
		s.agent.Close()
	}
	for _, c := range s.channels {
		s.server.neighbours.leave(c.ID, s.bell)
	}
}

func (s *session) logFailure(doing string, err error) {
	if err != nil {
		s.config.Log.Warn("an IRC connection could not "+doing, "user", s.self.Address, "error", err)
	}
}

// converse serves a client that has logged in, and returns why that has ended.
func (s *session) converse() error {
	s.self = spell.Person{Address: s.agent.Address(), Verified: true}
	s.nick, s.welcomed = s.nickOf(s.self), true
	s.began, s.heard = time.Now(), time.Now()
	rejoined := s.server.siblings.changed(s.self.Address)
	if err := s.begin(); err != nil {
		return farewell("Your conversations cannot be opened: " + explain(err))
	}
	var (
		requests = make(chan link.Request, readAhead)
		hungUp   error
		counted  = make(chan census)
		count    = time.After(s.censusInterval())
		rung     = s.bell // nil once a census is on its way
		pulse    = time.Tick(s.config.Patience / 4)
	)
	s.helpers.Go(func() { defer close(requests); hungUp = s.read(requests) })
	s.helpers.Go(s.listen)
	for {
		if s.link.Flush(); s.link.Err() != nil {
			s.hearOut(requests)
			return s.link.Err()
		}
		var err error
		select {
		case r, more := <-requests:
			if !more {
				return hungUp
			}
			err = s.obeyAll(r, requests)
		case n := <-s.news:
			err = s.tell(n)
		case <-s.askDue:
			s.ask()
		case <-rung:
			if s.headcount() <= smallCrowd {
				count, rung = time.After(censusSoon), nil
			}
		case <-count:
			rooms := s.rooms()
			rung = nil
			s.helpers.Go(func() { hand(s.ctx, counted, takeCensus(s.ctx, s.agent.Agent, rooms)) })
		case c := <-counted:
			s.recount(c)
			count, rung = time.After(s.censusInterval()), s.bell
		case <-rejoined:
			rejoined = s.server.siblings.changed(s.self.Address)
			s.report("JOIN", s.restore(false))
		case <-pulse:
			for _, c := range s.channels {
				c.past.age()
			}
			if len(requests) == 0 {
				err = s.checkPulse()
			}
		case <-s.agent.Revoked:
			err = farewell("Your password has been removed, or your account closed")
		case <-s.ctx.Done():
			err = farewell("The server is stopping")
		}
		if err != nil {
			return err
		}
	}
}

// hand sends a value unless ctx ends first.
func hand[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}

// read passes on the client's lines, and waits while they are not taken.
func (s *session) read(requests chan<- link.Request) error {
	for {
		r, err := s.link.Read()
		if err != nil {
			return err
		}
		if !hand(s.ctx, requests, r) {
			return s.ctx.Err()
		}
	}
}

// obeyAll takes a line and those that wait behind it, so that their text is one commit.
func (s *session) obeyAll(first link.Request, waiting <-chan link.Request) error {
	err := s.obey(first)
	for n := min(len(waiting), readAhead-1); n > 0 && err == nil; n-- {
		err = s.obey(<-waiting)
	}
	s.post()
	s.heard = time.Now()
	return err
}

// hearOut obeys what a client sent before it hung up without reading, as scripts do.
func (s *session) hearOut(requests <-chan link.Request) {
	if errors.Is(s.link.Err(), os.ErrDeadlineExceeded) {
		return
	}
	s.readUntil(time.Now().Add(s.config.Patience))
	for r := range requests {
		if s.obeyAll(r, requests) != nil {
			return
		}
	}
}

// sayGoodbye tells the client why the connection ends, and settles what it has read.
func (s *session) sayGoodbye(cause error) {
	words, spoken := errors.AsType[farewell](cause)
	switch {
	case spoken:
	case errors.Is(cause, os.ErrDeadlineExceeded):
		words = "Timed out"
	default:
		words = errQuit
	}
	last := sync.OnceValue(func() bool {
		s.link.Send(nil, "", "ERROR", string(words))
		s.link.Flush()
		return s.link.Err() == nil
	})
	if s.link.Flush(); s.place != nil {
		// A client that closes with input unread resets the connection (RFC 2525 section
		// 2.17). So one that left in good order has read it all if a later write succeeds.
		s.place.Close(func() bool {
			const roundTrip = 300 * time.Millisecond
			if !errors.Is(cause, errQuit) && !errors.Is(cause, io.EOF) {
				return false
			}
			time.Sleep(roundTrip)
			return last()
		})
	}
	last()
}
