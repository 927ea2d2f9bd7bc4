package ta

import (
	"context"
	"slices"

	"github.com/dustin/go-humanize"

	"example.org/ums/keys"
	"example.org/ums/ta/depot"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/addressbook"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// SetRelay lets users write to the internet, in messages of up to maxSize bytes.
// Migrating says that the relay has an old server for the names that are unknown
// here. Call it before Listen.
func (a *Agent) SetRelay(relay wire.Relay, maxSize int64, migrating bool) {
	// A target made from its seed has every right, so this cannot fail.
	route, _ := a.keys.Gateway(a.config.Domain).Mailbox().Route(a.config.Domain)
	a.outbound = wire.Terms{Gateway: &route, Migrating: migrating}
	a.courier.Relay, a.courier.Migrating = relay, migrating
	a.SetMaxMail(maxSize)
}

// SetMaxMail changes the size that SetRelay has set, at any time.
func (a *Agent) SetMaxMail(size int64) {
	if size <= 0 {
		size = tism.MaxSize
	}
	a.courier.MaxMail.Store(size)
}

func (a *Agent) gateway(context.Context, caller, wire.Nothing) (wire.GatewayKeys, error) {
	return a.keys.Gateway(a.config.Domain), nil
}

func (a *Agent) postage(_ context.Context, from caller, _ wire.Nothing) (wire.Terms, error) {
	return users.ConsultAddresses(a.store, func(b addressbook.Book) wire.Terms {
		terms := a.outbound
		terms.MaxSize = a.courier.MaxMail.Load()
		terms.Addresses, terms.Domains = b.Addresses(from.device.Account), b.Domains()
		return terms
	})
}

func (a *Agent) licence(ctx context.Context, from caller, as keys.Address) (keys.Signature, error) {
	user := from.device.Account.At(a.config.Domain)
	terms, err := a.postage(ctx, from, wire.Nothing{})
	if err != nil {
		return keys.Signature{}, err
	}
	if !slices.Contains(terms.Addresses, as) {
		return keys.Signature{}, wire.Denied.Errorf("%.80q is not an address of yours; send as %s", as, user)
	}
	return keys.License(a.signer, user, as), nil
}

// mayRelay returns why an item may not wait for the gateway, if there is a reason.
func (a *Agent) mayRelay(item target.Item) error {
	switch route, maxSize := a.outbound.Gateway, a.courier.MaxMail.Load(); {
	case route == nil:
		return wire.Unsupported.Errorf("%s sends no mail to the internet; ask its operator to set that up", a.config.Domain)
	case item.TISM.Size > maxSize:
		return wire.TooLarge.Errorf("%s sends internet mail of up to %s; send a smaller message",
			a.config.Domain, humanize.IBytes(uint64(maxSize))).WithStatus("5.3.4")
	default:
		return verify(item, route.Invite.Target, &route.Descriptor)
	}
}

func (a *Agent) admitItems(_ context.Context, from caller, admission wire.Admission) (wire.Admitted, error) {
	if err := checkCount(len(admission.Items)); err != nil {
		return wire.Admitted{}, err
	}
	if admission.Internet && from.role != operator {
		return wire.Admitted{}, wire.Denied.Errorf("only the gateway brings in internet mail")
	}
	var large []tism.ID
	for _, marked := range admission.Items {
		if err := a.gate.verify(marked.Item); err != nil {
			return wire.Admitted{}, err
		}
		if t := marked.Item.TISM; t == nil {
			return wire.Admitted{}, wire.Invalid.Errorf("only a post with its message can be admitted")
		} else if t.Large() {
			large = append(large, marked.Item.Entry.Pointer.TISM)
		}
	}
	admitted, err := store.Do(a.store, intake.Admit{Account: from.device.Account, Admission: admission})
	if from.role == operator && len(large) > 0 && (depot.NoRoom(err) || wire.Final(err)) {
		_, _ = store.Do(a.store, intake.Abandon{TISMs: large}) // Failing that, the leases run out.
	}
	return admitted, err
}

func (a *Agent) marked(_ context.Context, from caller, request wire.MarkedRequest) ([]bool, error) {
	if err := checkCount(len(request.Marks)); err != nil {
		return nil, err
	}
	return intake.Marked(a.store, from.device.Account, request)
}
