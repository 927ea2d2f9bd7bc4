package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"example.org/ums/cmd/umsd/internal/monitor"
	"example.org/ums/cmd/umsd/internal/node"
	"example.org/ums/gateways/door"
	"example.org/ums/ta"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/store"
)

// runNode runs a node of a cluster, which has premises only while it leads.
func (s *service) runNode(ctx context.Context) error {
	settings, commits := s.started, monitor.NewCommits()
	own, err := member.Read(s.dir)
	if err != nil {
		return err
	}
	lock, err := member.Lock(s.dir)
	if err != nil {
		return fmt.Errorf("%w; `umsd cluster status` shows whether the node runs already", err)
	}
	defer lock.Close()
	config := node.Config{
		Dir: s.dir, Member: own, Listen: settings.Listen.text, Advertise: settings.advertised(), Version: s.version, Log: s.log,
		Lead: func(term *node.Term) error { return s.lead(term, commits) },
	}
	if config.Mesh, err = settings.mesh(s.dir, own); err != nil {
		return err
	}
	if err := settings.checkFiles(s.dir, s.log); err != nil {
		return err
	}
	if config.Ports, err = s.openPorts(); err != nil {
		return err
	}
	n, err := node.Open(context.WithoutCancel(ctx), config)
	if err != nil {
		return errors.Join(err, config.Ports.Close())
	}
	metrics, closeMetrics, err := s.openMonitor(monitor.Config{Agent: nodeHealth{s, n}, Node: n, Commits: commits, Connections: config.Ports.Connections})
	if err != nil {
		return errors.Join(err, config.Ports.Close(), n.Close())
	}
	defer closeMetrics()
	ready := func() { s.announce(fmt.Sprintf("%s on %s%s%s", own.Domain, n.Address(), config.Ports, metrics)) }
	return s.run(ctx, func(ctx context.Context) error { return n.Run(ctx, ready) }, n.Close)
}

// gatewayPorts has the settings that say where gateways listen, by the names of their flags.
func (s *settings) gatewayPorts() map[string]*listenAddress {
	return map[string]*listenAddress{
		"mx": &s.Mail.MX, "smtp": &s.Mail.SMTP, "smtps": &s.Mail.SMTPS, "imap": &s.Mail.IMAP, "imaps": &s.Mail.IMAPS,
		"nntp": &s.Mail.NNTP, "nntps": &s.Mail.NNTPS, "irc": &s.Chat.IRC, "ircs": &s.Chat.IRCS, "web": &s.Web.Listen,
	}
}

// borrow takes the ports that the settings lack from other nodes, so that what the server
// does and says of itself is the same whichever leads.
func (s *settings) borrow(ports map[string]string) {
	for name, at := range s.gatewayPorts() {
		at.text = cmp.Or(at.text, ports[name])
	}
}

// openPorts leaves their TLS to the leader.
func (s *service) openPorts() (ports node.Ports, err error) {
	all := s.started.gatewayPorts()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if all[name].text == "" {
			continue
		}
		d, err := port{name, *all[name], noTLS}.open(nil, s.log)
		if err != nil {
			return nil, errors.Join(err, ports.Close())
		}
		ports = append(ports, node.Port{Name: name, Door: d})
	}
	return ports, nil
}

// openForNodes gives a gateway both kinds of each port, since any node may have either.
func (p *premises) openForNodes(ctx context.Context, gateway door.Gateway, ports []port) error {
	for _, port := range ports {
		for _, loopback := range []bool{false, true} {
			secure, err := p.secure(ctx, port.security, loopback)
			if err != nil {
				return err
			}
			d := p.term.Door(port.name, loopback)
			d.TLS, d.Implicit = secure, port.security == implicitTLS
			p.hall.Add(port.name, d, gateway)
			if port.at.text != "" && port.at.loopback() == loopback {
				p.doors[port.name] = d
			}
		}
	}
	return nil
}

// lead has premises for one term.
func (s *service) lead(term *node.Term, commits monitor.Commits) error {
	p := &premises{settings: s.started, dir: s.dir, log: s.log, commits: commits, service: s, term: term}
	p.borrow(term.Ports)
	if err := p.start(term.Context()); err != nil {
		return err
	}
	s.reloading.Lock()
	if len(differences(s.started, s.applied)) > 0 {
		if err := p.change(s.started, s.applied); err != nil {
			s.log.Error("cannot apply the settings that were reloaded, so those of the start hold", "problem", err)
		}
	}
	s.premises.Store(p)
	s.reloading.Unlock()

	ctx, stop := context.WithCancel(term.Context())
	var beside sync.WaitGroup
	beside.Go(func() { term.Share(ctx) })
	err := p.serve(ctx)
	stop()
	beside.Wait()
	s.reloading.Lock()
	s.premises.Store(nil)
	s.reloading.Unlock()
	return errors.Join(err, p.close())
}

// nodeHealth is a [monitor.Agent] whether the node leads or not.
type nodeHealth struct {
	*service
	node *node.Node
}

func (h nodeHealth) Vitals() (v ta.Vitals, err error) {
	if p := h.premises.Load(); p != nil {
		return p.agent.Vitals()
	}
	h.reloading.Lock()
	v.Headroom, v.Connections = cmp.Or(int64(h.applied.Headroom), ta.DefaultHeadroom), h.node.Connections()
	h.reloading.Unlock()
	v.Free, err = store.FreeIn(h.dir)
	v.Crowded = err == nil && v.Free < v.Headroom
	return v, err
}

func (h nodeHealth) Survey() (store.Survey, error) {
	if p := h.premises.Load(); p != nil {
		return p.agent.Survey()
	}
	return store.Survey{}, monitor.ErrFollower
}

func (h nodeHealth) Probe() error {
	if p := h.premises.Load(); p != nil {
		// A probe that the end of the term has cut short says nothing of the disk.
		if err := p.agent.Probe(); p.term.Context().Err() == nil {
			return err
		}
	}
	return nil
}
