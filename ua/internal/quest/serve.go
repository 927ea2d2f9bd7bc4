package quest

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/routed"
)

// maxResponding is how many requests a source works on at once.
const maxResponding = 16

// OfferOptions adjust an offer. The zero value is ready to use.
type OfferOptions struct {
	// Name tells the source from the device's others, and never leaves the device.
	// If it is the same after a restart, those who follow are not answered twice.
	Name string
	// Ready is called once the whole tree routes queries to the source.
	Ready func()
	// Asked hears of each query, perhaps from several goroutines, and of how many
	// answers it was sent. It hears of a standing one again when there are more.
	Asked func(query filter.Filter, answers int)
}

// server is one running offer.
type server struct {
	OfferOptions
	source  Source
	secret  keys.Secret // derives its channels
	session *routed.Session
	warn    func(error)

	working sync.WaitGroup // a goroutine for each inquiry
	docket  docket
}

// Serve answers queries from a source until ctx ends, and then returns its error.
func Serve(ctx context.Context, d *device.Device, source Source, options OfferOptions) error {
	if err := checkOffers(source.Offers()); err != nil {
		return err
	}
	session, err := routed.Open(ctx, d)
	if err != nil {
		return err
	}
	defer session.Close()
	s := &server{OfferOptions: options, source: source, secret: keys.NewSecret(), session: session, warn: d.Warn}
	if s.Name != "" {
		s.secret = d.Self.Device.Derive("quest source", []byte(s.Name))
	}
	defer s.working.Wait()
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error { return s.advertise(ctx) })
	both.Go(func() error { return s.listen(ctx) })
	return both.Wait()
}

func checkOffers(offers []filter.Filter) error {
	for _, offer := range offers {
		if err := offer.CheckOffer(); err != nil {
			return wire.Invalid.Wrap(err)
		}
	}
	return nil
}

// advertise keeps the router's offers, and the standing queries, up with the source.
func (s *server) advertise(ctx context.Context) error {
	for first := true; ; first = false {
		changed := s.source.Changed()
		s.docket.rouse()
		offers := s.source.Offers()
		err := checkOffers(offers)
		if err == nil {
			err = s.session.Offer(ctx, offers...)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && first:
			return err
		case err != nil:
			s.warn(fmt.Errorf("the source has changed, and queries may not find what is new in it: %w", err))
		case first && s.Ready != nil:
			s.Ready()
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *server) listen(ctx context.Context) error {
	var responding errgroup.Group
	responding.SetLimit(maxResponding)
	defer responding.Wait() //nolint:errcheck // None fails.
	for {
		arrival, err := s.session.Next(ctx)
		switch {
		case err != nil:
			return err
		case arrival.Query != nil:
			if q := s.docket.admit(ctx, *arrival.Query, channelFor(s.secret, arrival.Query.Key)); q != nil {
				s.working.Go(func() { s.attend(q) })
			}
		case arrival.Ended != nil:
			s.docket.end(*arrival.Ended)
		case arrival.Message != nil:
			responding.Go(func() error { s.respond(ctx, arrival.Message); return nil })
		}
	}
}

func (s *server) respond(ctx context.Context, m *routed.Message) {
	sealed := respond(s.secret, m.Sealed, func(asker Handle, request Request) ([]byte, error) {
		switch {
		case request.Hurry:
			s.docket.hurry(asker)
			return nil, nil
		case request.Piece != nil:
			return s.read(ctx, *request.Piece)
		}
		return nil, wire.Unsupported.Errorf("an unknown request")
	})
	_ = m.Respond(ctx, sealed) // The asker, who waits for it, hears of a failure.
}

func (s *server) read(ctx context.Context, piece Piece) ([]byte, error) {
	files, ok := s.source.(Files)
	switch {
	case !ok:
		return nil, wire.NotFound.Errorf("the source has no files")
	case piece.Offset < 0 || piece.Length < 0 || piece.Length > MaxPiece:
		return nil, wire.Invalid.Errorf("a piece is out of bounds")
	}
	data := make([]byte, piece.Length)
	return data, files.ReadFile(ctx, piece.SHA256, piece.Offset, data)
}
