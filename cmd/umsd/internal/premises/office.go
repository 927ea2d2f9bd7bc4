package premises

import (
	"context"
	"sync/atomic"

	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/gateways/relay"
	"example.org/ums/ua/office"
)

// openOffice gives the agent's queue its way to the internet, if it may have one.
func (p *Premises) openOffice(ctx context.Context) (err error) {
	if p.office, err = office.Open(ctx, p.agent.Console(), p.Dir); err != nil || !p.Sends() {
		return err
	}
	first, err := p.newCarrier(p.Settings)
	if err != nil {
		return err
	}
	p.carrier.Store(first)
	p.office.Lists.Site, p.office.Lists.Log = p.ListSite(), p.Log
	p.office.Lists.MaxSize.Store(int64(p.Mail.MaxSize))
	p.agent.SetRelay(p.office.Relay(&p.carrier), int64(p.Mail.MaxSize), p.Mail.OldServer.IsSet())
	return nil
}

// newCarrier takes only the smarthost from s, as nothing else of a carrier's can change.
func (p *Premises) newCarrier(s settings.Settings) (_ *relay.Carrier, err error) {
	config := p.Relay(p.Dir, p.network)
	config.Log = p.Log
	if p.Term != nil {
		config.DialGuarded, config.DialTrusted = p.Term.Fence(config.DialGuarded), p.Term.Fence(config.DialTrusted)
	}
	if config.Smarthost, err = s.ReadSmarthost(p.Dir); err != nil {
		return nil, err
	}
	if config.Key, err = relay.LoadKey(p.Dir); err != nil {
		return nil, err
	}
	return relay.New(config), nil
}

// carrier is an [office.Carrier] that gives each message to the latest one.
type carrier struct{ atomic.Pointer[relay.Carrier] }

func (c *carrier) Carry(ctx context.Context, message office.Outgoing) []error {
	return c.Load().Carry(ctx, message)
}
