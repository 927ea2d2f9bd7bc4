package mesh

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go"
)

const (
	// MaxBody bounds what one call, answer or telling carries.
	MaxBody = 3 << 19
	// maxPayload leaves room around MaxBody for seals and headers.
	maxPayload = 2 << 20
)

// Call asks whoever serves a subject, and fails at once if nobody does.
func (m *Mesh) Call(ctx context.Context, subject string, body []byte) ([]byte, error) {
	sealed, err := m.seal(subject, body)
	if err != nil {
		return nil, err
	}
	reply, err := m.conn.RequestWithContext(ctx, subject, sealed)
	if err != nil {
		return nil, err
	}
	return m.cipher.Open(reply.Data, answering(sealed))
}

// Serve answers the calls on a subject, each in a goroutine of its own. Calls
// that have begun may outlast stop.
func (m *Mesh) Serve(subject string, answer func(body []byte) []byte) (stop func(), err error) {
	return m.subscribe(subject, func(call *nats.Msg, body []byte) {
		go func() {
			reply := answer(body)
			if len(reply) > MaxBody {
				m.log.Error("an answer is too large to send to another node", "subject", subject, "bytes", len(reply))
				return
			}
			_ = call.Respond(m.cipher.Seal(reply, answering(call.Data))) // as if lost on the way
		}()
	})
}

// Tell sends a body to all who hear a subject now. It may be lost.
func (m *Mesh) Tell(subject string, body []byte) error {
	sealed, err := m.seal(subject, body)
	if err != nil {
		return err
	}
	return m.conn.Publish(subject, sealed)
}

// Hear passes on what is told on a subject, one at a time and in each teller's order.
func (m *Mesh) Hear(subject string, hear func(body []byte)) (stop func(), err error) {
	return m.subscribe(subject, func(_ *nats.Msg, body []byte) { hear(body) })
}

func (m *Mesh) subscribe(subject string, take func(message *nats.Msg, body []byte)) (stop func(), err error) {
	subscription, err := m.conn.Subscribe(subject, func(message *nats.Msg) {
		if body, err := m.cipher.Open(message.Data, []byte(message.Subject)); err == nil {
			take(message, body)
		}
	})
	if err != nil {
		return nil, err
	}
	// The server knows of the subscription on return, unless the connection is
	// down, and then it learns when that is back.
	if m.conn.IsConnected() {
		_ = m.conn.FlushTimeout(handshakeTimeout)
	}
	return func() { _ = subscription.Unsubscribe() }, nil
}

func (m *Mesh) seal(subject string, body []byte) ([]byte, error) {
	if len(body) > MaxBody {
		return nil, fmt.Errorf("%d bytes are more than the %d that one node can send another at once", len(body), MaxBody)
	}
	return m.cipher.Seal(body, []byte(subject)), nil
}

// answering binds an answer to its call by the call's random start. No subject
// has a space, so an answer cannot pass for a call.
func answering(call []byte) []byte { return append([]byte("answer "), call[:24]...) }
