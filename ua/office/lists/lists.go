// Package lists is the part of a post office that runs mailing lists. It is the one
// place where the server reads a group, with the secrets that its owner has sealed
// to the gateway. It stores nothing: subscribers and tasks are the target agent's.
//
// Mail comes in by [Manager.Find] and [Manager.Receive]. [Manager.Run] queues each
// post for each subscriber, as an entry that points at the post's own sealed
// message, and [Manager.Compose] makes that into mail when its turn comes.
package lists

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/intake"
)

// Manager is safe for concurrent use. Set its fields before any.
type Manager struct {
	// Porter speaks as the gateway, and Mailbox is the gateway's own.
	Porter  intake.Porter
	Mailbox *target.Access
	// Tell puts mail in a user's inbox, once for each mark.
	Tell func(ctx context.Context, user keys.Address, mark keys.Hash, mail io.Reader) error
	// Site is the HTTPS origin of the lists' pages, or empty if there are none.
	Site string
	// MaxSize bounds the posts that go out whole. Zero leaves them unbounded. It may
	// change at any time.
	MaxSize atomic.Int64
	// Log hears of no message's content.
	Log *slog.Logger
}

func (m *Manager) consult(ctx context.Context, list keys.Address, subscriber wire.Handle) (wire.ListView, error) {
	return wire.ConsultList.Call(ctx, m.Porter.Caller, wire.ListQuery{List: list, Subscriber: subscriber})
}

// Describe returns a list that has not ended.
func (m *Manager) Describe(ctx context.Context, list keys.Address) (wire.List, error) {
	view, err := m.consult(ctx, list, wire.Handle{})
	if err == nil && (view.List.Ended || len(view.List.Links) == 0) {
		err = wire.NotFound.Errorf("there is no mailing list %s", list)
	}
	return view.List, err
}

// unlock opens the secrets that an owner has entrusted to the gateway.
func (m *Manager) unlock(given *wire.ListKeys) (*target.Access, error) {
	var secrets target.Secrets
	plain, err := m.Mailbox.Read.Opener().Open(wire.ListKeysLabel, given.Sealed, given.Target[:])
	if err == nil {
		err = codec.Decode(plain, &secrets)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the list's keys: %w", err)
	}
	return target.Unlock(*given.Descriptor, secrets)
}

// mark returns one that only the gateway can work out.
func (m *Manager) mark(list keys.Address, parts ...string) keys.Hash {
	return m.Porter.Speaker.Derive("list mark", []byte(list), codec.Encode(parts)).Commit("list mark")
}
