package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"example.org/ums/cmd/umsd/internal/cockpit"
	"example.org/ums/cmd/umsd/internal/monitor"
	"example.org/ums/cmd/umsd/internal/node"
	"example.org/ums/cmd/umsd/internal/relief"
	"example.org/ums/gateways/door"
	"example.org/ums/gateways/login"
	"example.org/ums/gateways/relay"
	"example.org/ums/gateways/web"
	"example.org/ums/ta"
	"example.org/ums/ta/discover"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/kiosk"
	"example.org/ums/ua/office"
)

// premises is a running server: its agent, and the gateways around it.
type premises struct {
	settings
	dir string
	log *slog.Logger

	// service is nil in the demo.
	service *service
	// term is nil unless the server is a cluster, which this node leads.
	term *node.Term

	agent  *ta.Agent
	office *office.Office
	// network is how discovery reaches other servers, and so how mail does.
	network discover.Config
	// host and gate are nil unless clients are served, and browsers unless those are.
	host     *hosted.Host
	gate     *login.Gate
	browsers *web.Server
	// cockpit is nil unless there is a web port.
	cockpit *cockpit.Cockpit
	// carrier has nothing unless mail is sent to the internet, and mx is nil unless
	// it is taken from there.
	carrier carrier
	mx      *relief.Post
	commits monitor.Commits

	hall  door.Hall
	doors map[string]door.Door
	// certificates is nil until a door needs one.
	certificates *door.Certificates
}

// openPremises starts the agent and takes every port. Call close afterwards.
func openPremises(ctx context.Context, dir string, settings settings, log *slog.Logger) (*premises, error) {
	p := &premises{settings: settings, dir: dir, log: log, commits: monitor.NewCommits()}
	return p, p.start(ctx)
}

func (p *premises) start(ctx context.Context) error {
	config, err := p.settings.agent(p.dir)
	if err != nil {
		return err
	}
	p.network, p.doors = config.Discovery, map[string]door.Door{}
	config.Log, config.Committed = p.log, p.commits.Observe
	if p.term != nil {
		p.term.Configure(&config)
	}
	if p.agent, err = ta.Open(config); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{p.openOffice, p.listen, p.openMX, p.openClientDoors, p.openWeb} {
		if err := step(ctx); err != nil {
			return errors.Join(err, p.hall.Close(), p.close())
		}
	}
	p.explainCertificate()
	return nil
}

// openOffice gives the agent's queue its way to the internet, if it may have one.
func (p *premises) openOffice(ctx context.Context) (err error) {
	if p.office, err = office.Open(ctx, p.agent.Console(), p.dir); err != nil || !p.sends() {
		return err
	}
	first, err := p.newCarrier(p.settings)
	if err != nil {
		return err
	}
	p.carrier.Store(first)
	p.office.Lists.Site, p.office.Lists.Log = p.listSite(), p.log
	p.office.Lists.MaxSize.Store(int64(p.Mail.MaxSize))
	p.agent.SetRelay(p.office.Relay(&p.carrier), int64(p.Mail.MaxSize), p.Mail.OldServer.text != "")
	return nil
}

// newCarrier takes only the smarthost from s, as nothing else of a carrier's can change.
func (p *premises) newCarrier(s settings) (_ *relay.Carrier, err error) {
	finder := discover.New(p.network)
	config := relay.Config{
		Hostname: p.hostname(), Dir: p.dir, OldServer: p.Mail.OldServer.text, Log: p.log,
		Resolver: finder.Resolver(), DialGuarded: finder.DialGuarded, DialTrusted: finder.DialTrusted,
		Roots: p.network.Roots, HTTPSPort: p.network.HTTPSPort, SMTPPort: p.Mail.RemotePort,
	}
	if p.term != nil {
		config.DialGuarded, config.DialTrusted = p.term.Fence(config.DialGuarded), p.term.Fence(config.DialTrusted)
	}
	if config.Smarthost, err = s.smarthost(p.dir); err != nil {
		return nil, err
	}
	if config.Key, err = relay.LoadKey(p.dir); err != nil {
		return nil, err
	}
	return relay.New(config), nil
}

// carrier is an [office.Carrier] that gives each message to the latest one.
type carrier struct{ atomic.Pointer[relay.Carrier] }

func (c *carrier) Carry(ctx context.Context, message office.Outgoing) []error {
	return c.Load().Carry(ctx, message)
}

func (p *premises) listen(context.Context) error {
	if p.term != nil {
		return p.agent.Serve(p.term.Front)
	}
	if err := p.agent.Listen(p.Listen.text); err != nil {
		return fmt.Errorf("%w; stop what has that address, or change listen in %s", err, settingsFile)
	}
	return nil
}

// String names every address, as in "a.example on [::]:4642, mx on [::]:25".
func (p *premises) String() string {
	text := fmt.Sprintf("%s on %s", p.Domain.name, p.agent.Address())
	if len(p.doors) > 0 {
		text += ", " + p.hall.String()
	}
	return text
}

// serve returns once ctx has ended or a door has failed, and every connection
// to a gateway has ended.
func (p *premises) serve(ctx context.Context) error {
	if p.certificates != nil {
		go p.certificates.Obtain() // It writes each file whole, so the process may end at any time.
	}
	var work sync.WaitGroup
	defer work.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	work.Go(func() { p.office.Lists.Run(ctx, p.agent.ListNews()) })
	work.Go(func() { kiosk.Announce(ctx, p.agent.Console(), p.log) })
	if p.cockpit != nil {
		work.Go(func() { p.cockpit.Run(ctx) })
	}
	return p.hall.Serve(ctx)
}

// close stops the agent last, as the hosted accounts work through it.
func (p *premises) close() (err error) {
	if p.browsers != nil {
		p.browsers.Close()
	}
	if p.host != nil {
		err = p.host.Close()
	}
	return errors.Join(err, p.agent.Close())
}
