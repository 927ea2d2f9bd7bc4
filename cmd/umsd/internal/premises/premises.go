// Package premises wires a running server: its agent, and the gateways around it.
//
// Call [Open], then [Premises.Serve], and [Premises.Close] once that has returned.
package premises

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"example.org/ums/cmd/umsd/internal/cockpit"
	"example.org/ums/cmd/umsd/internal/monitor"
	"example.org/ums/cmd/umsd/internal/node"
	"example.org/ums/cmd/umsd/internal/relief"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/gateways/door"
	"example.org/ums/gateways/login"
	"example.org/ums/gateways/web"
	"example.org/ums/ta"
	"example.org/ums/ta/discover"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/kiosk"
	"example.org/ums/ua/office"
)

// Config is what premises are made of.
type Config struct {
	settings.Settings
	Dir     string
	Log     *slog.Logger
	Commits monitor.Commits
	// Service is nil in the demo.
	Service Service
	// Term is nil unless the server is a cluster, which this node leads.
	Term *node.Term
}

// Premises are a running server.
type Premises struct {
	Config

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

	hall  door.Hall
	doors map[string]door.Door
	// certificates is nil until a door needs one.
	certificates *door.Certificates
}

// Open starts the agent and takes every port.
func Open(ctx context.Context, config Config) (*Premises, error) {
	p := &Premises{Config: config, doors: map[string]door.Door{}}
	if p.Term != nil {
		p.Borrow(p.Term.Ports)
	}
	return p, p.start(ctx)
}

// Agent is the server's.
func (p *Premises) Agent() *ta.Agent { return p.agent }

func (p *Premises) start(ctx context.Context) error {
	config, err := p.Settings.Agent(p.Dir)
	if err != nil {
		return err
	}
	p.network = config.Discovery
	config.Log, config.Committed = p.Log, p.Commits.Observe
	if p.Term != nil {
		p.Term.Configure(&config)
	}
	if p.agent, err = ta.Open(config); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{p.openOffice, p.listen, p.openMX, p.openClientDoors, p.openWeb} {
		if err := step(ctx); err != nil {
			return errors.Join(err, p.Close())
		}
	}
	p.explainCertificate()
	return nil
}

func (p *Premises) listen(context.Context) error {
	if p.Term != nil {
		return p.agent.Serve(p.Term.Front)
	}
	if err := p.agent.Listen(p.Listen.String()); err != nil {
		return fmt.Errorf("%w; stop what has that address, or change listen in %s", err, settings.File)
	}
	return nil
}

// String names every address, as in "a.example on [::]:4642, mx on [::]:25".
func (p *Premises) String() string {
	text := fmt.Sprintf("%s on %s", p.Domain.Name(), p.agent.Address())
	if len(p.doors) > 0 {
		text += ", " + p.hall.String()
	}
	return text
}

// Serve returns once ctx has ended or a door has failed, and every connection
// to a gateway has ended.
func (p *Premises) Serve(ctx context.Context) error {
	if p.certificates != nil {
		go p.certificates.Obtain() // It writes each file whole, so the process may end at any time.
	}
	var work sync.WaitGroup
	defer work.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	work.Go(func() { p.office.Lists.Run(ctx, p.agent.ListNews()) })
	work.Go(func() { kiosk.Announce(ctx, p.agent.Console(), p.Log) })
	if p.cockpit != nil {
		work.Go(func() { p.cockpit.Run(ctx) })
	}
	return p.hall.Serve(ctx)
}

// Close stops the agent last, as the hosted accounts work through it.
func (p *Premises) Close() (err error) {
	_ = p.hall.Close() // Its doors are shut already, unless it was never served.
	if p.browsers != nil {
		p.browsers.Close()
	}
	if p.host != nil {
		err = p.host.Close()
	}
	return errors.Join(err, p.agent.Close())
}
