package office

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/office/lists"
)

// maxRemembered bounds the inboxes that are kept unlocked, at about 2 KB each.
const maxRemembered = 16 << 10

// Office is safe for concurrent use.
type Office struct {
	// Lists runs the organisation's mailing lists.
	Lists *lists.Manager

	porter intake.Porter
	// mailbox is what users seal their mail for the internet to.
	mailbox *target.Access

	mu      sync.Mutex // guards inboxes
	inboxes map[target.ID]*target.Access
}

// Open asks a server for the keys of its gateway. Scratch is a directory, made if
// need be, for the sealed chunks of very large messages on their way in.
func Open(ctx context.Context, operator wire.Caller, scratch string) (*Office, error) {
	own, err := wire.Gateway.Call(ctx, operator, wire.Nothing{})
	if err != nil {
		return nil, fmt.Errorf("asking for the gateway's keys: %w", err)
	}
	if err := durable.MkdirAll(scratch); err != nil {
		return nil, err
	}
	speaker := keys.NewSpeaker(own.Certificate, own.Voice)
	o := &Office{
		porter:  intake.Porter{Caller: operator, Speaker: speaker, Home: own.Certificate.Address.Domain(), Scratch: scratch},
		mailbox: own.Mailbox(),
		inboxes: map[target.ID]*target.Access{},
	}
	o.Lists = &lists.Manager{Porter: o.porter, Mailbox: o.mailbox, Tell: o.tell, Log: slog.New(slog.DiscardHandler)}
	return o, nil
}

// Domains returns the organisation's domains, its own first.
func (o *Office) Domains(ctx context.Context) ([]keys.Domain, error) {
	return wire.Domains.Call(ctx, o.porter.Caller, wire.Nothing{})
}

// Importer starts an import into a user's account. It holds post keys only, so it
// cannot see their folders: it names each as it is told, and their devices make it.
func (o *Office) Importer(ctx context.Context, name keys.Name) (*intake.Importer, error) {
	inbox, err := o.unlock(ctx, name)
	if err != nil {
		return nil, err
	}
	return intake.NewImporter(o.porter, inbox, func(name string) (string, error) {
		folder, err := ua.ParseFolder(name)
		return string(folder), err
	}), nil
}

// inbox is unlock, remembered, since the keys are slow to make.
func (o *Office) inbox(ctx context.Context, user wire.Resident) (*target.Access, error) {
	o.mu.Lock()
	inbox := o.inboxes[user.Inbox]
	o.mu.Unlock()
	if inbox != nil {
		return inbox, nil
	}
	inbox, err := o.unlock(ctx, user.Name)
	if err != nil {
		return nil, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.inboxes) == maxRemembered {
		clear(o.inboxes)
	}
	o.inboxes[inbox.ID] = inbox
	return inbox, nil
}

// unlock returns the public inbox on a user's card.
func (o *Office) unlock(ctx context.Context, name keys.Name) (*target.Access, error) {
	card, err := wire.Card.Call(ctx, o.porter.Caller, name.At(o.porter.Home))
	if err != nil {
		return nil, err
	}
	return card.Inbox.Unlock()
}
