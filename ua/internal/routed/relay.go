package routed

import (
	"context"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/device"
)

// Message is sealed bytes that were relayed to a session. Their sender waits, for
// [wire.RelayPatience] at most, until [Message.Respond] is called. A sender that
// tries again makes the same bytes come again.
type Message struct {
	// From leads back to the sender's session, if it gave one.
	From   wire.Trail
	Sealed []byte

	session *Session
	number  uint64
}

// Respond confirms the message, with up to [wire.MaxRelayed] bytes for its sender, or none.
func (m *Message) Respond(ctx context.Context, sealed []byte) error {
	_, err := wire.Respond.Call(ctx, m.session.device.Home, wire.Response{Session: m.session.id, Number: m.number, Sealed: sealed})
	return err
}

// Relay carries up to [wire.MaxRelayed] sealed bytes along a trail, with a way back to
// this session, and returns the response. See [wire.Retrace] for its errors.
func (s *Session) Relay(ctx context.Context, to wire.Trail, sealed []byte) ([]byte, error) {
	return wire.Retrace.Call(ctx, s.device.Home, wire.Missive{To: to, Session: s.id, Sealed: sealed})
}

// Relay is [Session.Relay] with no way back.
func Relay(ctx context.Context, d *device.Device, to wire.Trail, sealed []byte) ([]byte, error) {
	return wire.Retrace.Call(ctx, d.Home, wire.Missive{To: to, Sealed: sealed})
}
