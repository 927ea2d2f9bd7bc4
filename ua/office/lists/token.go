package lists

import (
	"context"
	"crypto/subtle"
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// proofSize is as much of a token's keyed hash as a local part has room for. It
// can be guessed only by asking the server.
const proofSize = 10

// personal returns the address at which one subscriber gives a command. Its token
// is their handle and a proof, which holds for this subscription and command alone.
func (m *Manager) personal(list keys.Address, command Command, s wire.Subscriber) Address {
	handle := wire.HandleOf(s.Address)
	proof := m.Porter.Speaker.Derive("list token", codec.Encode([]string{string(list), string(command), strings.ToLower(s.Address)}), s.Asked.Bytes())
	return Address{list, command, codec.Text(append(handle[:], proof[:proofSize]...))}
}

// Holder returns whose an address's token is, or [wire.Expired]. It changes nothing.
func (m *Manager) Holder(ctx context.Context, a Address) (wire.Subscriber, error) {
	var token [len(wire.Handle{}) + proofSize]byte
	stale := wire.Expired.Errorf("this subscription to %s has ended, or the request for it has expired", a.List)
	if codec.ParseTextInto(token[:], a.Token) != nil {
		return wire.Subscriber{}, stale
	}
	view, err := m.consult(ctx, a.List, wire.Handle(token[:]))
	if err != nil {
		return wire.Subscriber{}, err
	}
	want := m.personal(a.List, a.Command, view.Subscriber).Token
	if subtle.ConstantTimeCompare([]byte(a.Token), []byte(want)) != 1 || view.Subscriber.Address == "" {
		return wire.Subscriber{}, stale
	}
	return view.Subscriber, nil
}

// Redeem confirms or unsubscribes the holder of a token, and returns where they then stand.
func (m *Manager) Redeem(ctx context.Context, a Address) (wire.Subscriber, error) {
	return m.redeem(ctx, a, "")
}

func (m *Manager) redeem(ctx context.Context, a Address, status string) (wire.Subscriber, error) {
	s, err := m.Holder(ctx, a)
	if err != nil {
		return s, err
	}
	step := map[Command]wire.Step{Confirm: wire.Confirm, Unsubscribe: wire.Leave, bounces: wire.Bounce}[a.Command]
	return wire.Subscribe.Call(ctx, m.Porter.Caller, wire.Subscription{List: a.List, Address: s.Address, Step: step, Status: status})
}

// Ask has an address asked to confirm, unless it is subscribed or has just been asked.
func (m *Manager) Ask(ctx context.Context, list keys.Address, address string) error {
	_, err := wire.Subscribe.Call(ctx, m.Porter.Caller, wire.Subscription{List: list, Address: address, Step: wire.Ask})
	return err
}
