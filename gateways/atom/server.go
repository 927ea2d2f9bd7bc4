// Package atom serves a server's public blogs and digests on the web: an Atom feed
// and plain pages for each, and their attachments as downloads.
//
// [New] returns the handler for all below [Prefix]. Whatever a post says reaches a
// reader as text, and no page has a script. What one reader can make the server do
// is bounded, and so is what all can.
package atom

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"time"

	"example.org/ums/gateways/internal/ration"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/kiosk"
)

// Config says what to serve.
type Config struct {
	Kiosk *kiosk.Kiosk
	// Site is where readers find the server. No link is made from a request's Host.
	Site wire.Site
	Log  *slog.Logger
}

const (
	// patience bounds the wait for a turn and the making of an answer.
	patience = 8 * time.Second
	// turns is how many answers are made at once.
	turns = 4
	// turnsEach is how many of those one blog may have, since its posts may be at a
	// server that keeps them waiting.
	turnsEach = turns / 2
)

type server struct {
	Config
	turns queue
	// lanes are shared out among blogs by a byte of their IDs.
	lanes [256]queue

	requests  ration.Rate[reader]
	waiting   ration.Share[reader]
	downloads ration.Share[reader]
	// unsent counts the bytes of pages that are made and not yet taken.
	unsent ration.Share[reader]
}

// reader is a source, or one connection from loopback, where a proxy speaks for many.
type reader struct {
	source netip.Prefix
	local  string
}

func readerOf(r *http.Request) reader {
	source := ration.Source(r)
	if source.Addr().IsLoopback() {
		return reader{local: r.RemoteAddr}
	}
	return reader{source: source}
}

// New returns a handler that is safe for concurrent use.
func New(config Config) http.Handler {
	s := &server{Config: config, turns: make(queue, turns)}
	for i := range s.lanes {
		s.lanes[i] = make(queue, turnsEach)
	}
	s.requests.PerSecond, s.requests.Burst = 5, 200
	s.waiting.Each, s.waiting.All = 16, 512
	s.downloads.Each, s.downloads.All = 8, 128
	s.unsent.Each, s.unsent.All = 32<<20, 128<<20
	routes := http.NewServeMux()
	for pattern, prepare := range map[string]preparer{
		"{name}":                            s.moved,
		"{name}/{$}":                        s.list,
		"{name}/" + feedFile:                s.feed,
		"{name}/posts/{id}":                 s.post,
		"{name}/posts/{id}/{number}/{file}": s.file,
	} {
		routes.Handle("GET "+Prefix+pattern, s.handler(prepare))
	}
	return routes
}

// A preparer does the work of an answer, and returns what sends it.
type preparer func(context.Context, *http.Request, publication) (http.HandlerFunc, error)

func (s *server) handler(prepare preparer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", pagePolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-cache") // A post that is taken back must go at once.
		if who := readerOf(r); who.local == "" && !s.requests.Allow(who, time.Now()) {
			later(w, http.StatusTooManyRequests, "Too many requests have come from your address.")
			return
		}
		send, err := s.inTurn(r, prepare)
		switch {
		case err == nil:
			send(w, r)
		case errors.Is(err, wire.NotFound):
			http.Error(w, "There is no such blog, digest or post here.", http.StatusNotFound)
		default:
			s.Log.Debug("cannot show a public target", "error", err)
			busy(w)
		}
	}
}

// inTurn prepares an answer. A reader who is slow to take it holds up no other.
func (s *server) inTurn(r *http.Request, prepare preparer) (send http.HandlerFunc, _ error) {
	leave, ok := s.waiting.Take(readerOf(r), 1)
	if !ok {
		return nil, wire.Full.Errorf("too many requests are waiting")
	}
	defer leave()
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	var found *kiosk.Publication
	err := s.turns.do(ctx, func() (err error) {
		found, err = s.Kiosk.Open(ctx, r.PathValue("name"))
		return err
	})
	if err != nil {
		return nil, err
	}
	err = s.lanes[found.ID[0]].do(ctx, func() error {
		return s.turns.do(ctx, func() (err error) {
			send, err = prepare(ctx, r, publication{found, At(s.Site, found.Name)})
			return err
		})
	})
	return send, err
}

// queue has a place for each job that may run at once.
type queue chan struct{}

func (q queue) do(ctx context.Context, job func() error) error {
	select {
	case q <- struct{}{}:
		defer func() { <-q }()
		return job()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func busy(w http.ResponseWriter) {
	later(w, http.StatusServiceUnavailable, "The server cannot answer this just now.")
}

func later(w http.ResponseWriter, status int, why string) {
	w.Header().Set("Retry-After", "10")
	http.Error(w, why+" Try again in a few seconds.", status)
}
