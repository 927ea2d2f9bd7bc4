package ta

import (
	"context"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/store/moves"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

// publishMoves has the directory lead on from each address that an account here has left.
func (a *Agent) publishMoves() {
	all, err := moves.Itineraries(a.store)
	for name, made := range all {
		notices := map[record.Key][]byte{}
		for _, n := range made {
			notices[wire.Departures.Key(string(n.From.Address))] = codec.Encode(n)
		}
		delete(notices, wire.Departures.Key(string(made.Last().To.Address)))
		if err == nil {
			err = a.keeper.Publish(movesTopic(name), notices, record.MaxTTL)
		}
	}
	if err != nil {
		a.config.Log.Error("cannot put the former addresses of accounts in the directory", "error", err)
	}
}

func (a *Agent) askOnward(ctx context.Context, _ caller, request wire.PeerRequest) ([]byte, error) {
	if !slices.Contains([]string{wire.MovesOf.Name, wire.Card.Name, wire.Upload.Name, wire.Put.Name, wire.Deliver.Name}, request.Op) {
		return nil, wire.Invalid.Errorf("%.40q is not a request that brings mail", request.Op)
	} else if err := request.To.Check(); err != nil {
		return nil, wire.Invalid.Wrap(err)
	}
	conn, err := a.peers.Connect(ctx, request.To)
	if err != nil {
		return nil, wire.AsError(err)
	}
	reply, err := conn.Request(ctx, request.Op, request.Request)
	if err != nil {
		return nil, wire.AsError(err)
	}
	return reply, nil
}

func movesTopic(name keys.Name) string { return "moves/" + string(name) }
