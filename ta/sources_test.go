package ta_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/replication/choice"
	"example.org/ums/ta"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const manyChunks = 24

// swarm is a reader whose server has two peers that can serve one body.
type swarm struct {
	*user
	body          sample.Message
	first, second *impostor
}

var firstPreferred = choice.Rule{Model: choice.Priority, Priority: []keys.Domain{"b.example"}}

func newSwarm(t *testing.T, rule choice.Rule) *swarm {
	t.Parallel()
	server := tatest.Start(t, "a.example", func(c *ta.Config) { c.Choice = rule })
	s := &swarm{user: join(t, server, "alice"), first: newImpostor(t, server, "b.example"), second: newImpostor(t, server, "c.example")}
	s.body = s.Write(manyChunks*tism.ChunkSize, s.now())
	answer(s.first, wire.Get, s.serve)
	answer(s.second, wire.Get, s.serve)
	check.Eventually(t, "the server is connected to both", func() bool {
		for _, domain := range s.sources() {
			_, _ = wire.Card.Call(t.Context(), s, keys.Name("x").At(domain)) // Any answer is measured.
		}
		return s.stats(s.first).RoundTrip > 0 && s.stats(s.second).RoundTrip > 0
	})
	return s
}

func (s *swarm) serve(_ context.Context, r wire.GetRequest) []byte { return s.body.Sealed[r.Index] }

func (s *swarm) sources() []keys.Domain { return []keys.Domain{s.first.domain, s.second.domain} }

func (s *swarm) fetch() error {
	return s.server.Agent().Depot().Fetch(s.t.Context(), s.body.ID(), intake.Lease{Account: "alice", TISM: s.body.TISM}, s.sources())
}

func (s *swarm) fetches() {
	s.t.Helper()
	sample.Equal(s.t, "fetching", s.fetch(), nil)
	sample.Equal(s.t, "the body is here", hasBody(s.server, s.body), true)
}

func (s *swarm) stats(of *impostor) wire.PeerStats {
	for _, p := range tatest.Operate(s.server, wire.Peers, "") {
		if p.Domain == of.domain && p.Stats != nil {
			return *p.Stats
		}
	}
	return wire.PeerStats{}
}

func TestABodyComesFromSeveralSourcesAtOnce(t *testing.T) {
	s := newSwarm(t, choice.Rule{Model: choice.Priced, Preset: choice.Balancing})
	s.fetches()
	for _, source := range []*impostor{s.first, s.second} {
		if got := s.stats(source); got.Bytes < tism.ChunkSize || got.Throughput == 0 || got.InFlight != 0 || got.BadChunks != 0 {
			t.Errorf("%s has %+v", source.domain, got)
		}
	}
}

func TestASourceThatTurnsBadIsPassedOver(t *testing.T) {
	for _, fault := range []string{"wrong bytes", "silence"} {
		t.Run(fault, func(t *testing.T) {
			s := newSwarm(t, firstPreferred)
			var asked atomic.Int64
			release := make(chan struct{})
			defer close(release)
			answer(s.first, wire.Get, func(ctx context.Context, r wire.GetRequest) []byte {
				if asked.Add(1) <= 4 {
					return s.serve(ctx, r)
				}
				if fault == "silence" {
					<-release
				}
				return make([]byte, len(s.body.Sealed[r.Index]))
			})
			s.fetches()
			if asked.Load() == manyChunks {
				t.Error("it was asked for every chunk")
			}
			sample.Equal(t, "bad chunks at the honest source", s.stats(s.second).BadChunks, 0)
		})
	}
}

func TestAFetchWithNoHonestSourceFailsAndResumes(t *testing.T) {
	s := newSwarm(t, choice.Rule{})
	for _, source := range []*impostor{s.first, s.second} {
		answer(source, wire.Get, func(_ context.Context, r wire.GetRequest) []byte { return s.body.Sealed[min(r.Index, manyChunks-2)] })
	}
	sample.Equal(t, "unavailable", errors.Is(s.fetch(), wire.Unavailable), true)
	sample.Equal(t, "the body is here", hasBody(s.server, s.body), false)
	sample.Equal(t, "bad chunks", s.stats(s.first).BadChunks+s.stats(s.second).BadChunks, 2)
	var asked atomic.Int64
	answer(s.second, wire.Get, func(ctx context.Context, r wire.GetRequest) []byte {
		asked.Add(1)
		return s.serve(ctx, r)
	})
	answer(s.first, wire.Get, func(context.Context, wire.GetRequest) []byte { return nil })
	s.fetches()
	sample.Equal(t, "the chunks that had come are kept", asked.Load() < manyChunks, true)
}

func TestAReadersHashPassesOverWrongBytesAndSlandersNobody(t *testing.T) {
	s := newSwarm(t, firstPreferred)
	board := sample.NewTarget(s.first.domain, tism.Hold, forever)
	answer(s.first, wire.Describe, func(context.Context, wire.Place) target.Charter { return board.Charter })
	call(s.client, wire.Follow, wire.FollowRequest{Home: s.first.domain, Grant: *grant(board, s.config.ServerKey, tism.MaxTime)})
	request := wire.GetRequest{TISM: s.body.ID(), Target: board.ID, Home: s.second.domain, Hash: keys.Hash{1}}
	refused(s.client, wire.Unavailable, wire.Get, request)
	sample.Equal(t, "bad chunks after a made-up hash", s.stats(s.first).BadChunks+s.stats(s.second).BadChunks, 0)

	answer(s.first, wire.Get, func(context.Context, wire.GetRequest) []byte { return s.body.Sealed[1] })
	request.Hash = s.body.Chunks[0]
	sample.Equal(t, "the chunk", tism.HashChunk(call(s.client, wire.Get, request)), request.Hash)
}
