package service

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
	"example.org/ums/cmd/umsd/internal/premises"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/ta"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/reports"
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
		Dir: s.dir, Member: own, Listen: settings.Listen.String(), Advertise: settings.Advertised(), Version: s.version, Log: s.log,
		Lead: func(term *node.Term) error { return s.lead(term, commits) },
	}
	if config.Mesh, err = settings.Mesh(s.dir, own); err != nil {
		return err
	}
	if err := settings.CheckFiles(s.dir, s.log); err != nil {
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

// openPorts leaves their TLS to the leader.
func (s *service) openPorts() (ports node.Ports, err error) {
	all := s.started.GatewayPorts()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !all[name].IsSet() {
			continue
		}
		d, err := premises.OpenPlain(name, *all[name], s.log)
		if err != nil {
			return nil, errors.Join(err, ports.Close())
		}
		ports = append(ports, node.Port{Name: name, Door: d})
	}
	return ports, nil
}

// lead has premises for one term.
func (s *service) lead(term *node.Term, commits monitor.Commits) error {
	p, err := premises.Open(term.Context(), premises.Config{Settings: s.started, Dir: s.dir, Log: s.log, Commits: commits, Service: s, Term: term})
	if err != nil {
		return err
	}
	s.reloading.Lock()
	if len(settings.Differences(s.started, s.applied)) > 0 {
		if err := p.Change(s.started, s.applied); err != nil {
			s.log.Error("cannot apply the settings that were reloaded, so those of the start hold", "problem", err)
		}
	}
	s.premises.Store(p)
	s.reloading.Unlock()

	ctx, stop := context.WithCancel(term.Context())
	var beside sync.WaitGroup
	beside.Go(func() { term.Share(ctx) })
	err = p.Serve(ctx)
	stop()
	beside.Wait()
	s.reloading.Lock()
	s.premises.Store(nil)
	s.reloading.Unlock()
	return errors.Join(err, p.Close())
}

// nodeHealth is a [monitor.Agent] whether the node leads or not.
type nodeHealth struct {
	*service
	node *node.Node
}

func (h nodeHealth) Vitals() (v ta.Vitals, err error) {
	if p := h.premises.Load(); p != nil {
		return p.Agent().Vitals()
	}
	v.Headroom, v.Connections = cmp.Or(int64(h.Applied().Headroom), ta.DefaultHeadroom), h.node.Connections()
	v.Free, err = store.FreeIn(h.dir)
	v.Crowded = err == nil && v.Free < v.Headroom
	return v, err
}

func (h nodeHealth) Survey() (reports.Survey, error) {
	if p := h.premises.Load(); p != nil {
		return p.Agent().Survey()
	}
	return reports.Survey{}, monitor.ErrFollower
}

func (h nodeHealth) Probe() error {
	if p := h.premises.Load(); p != nil {
		// A probe that the end of the term has cut short says nothing of the disk.
		if err := p.Agent().Probe(); p.Term.Context().Err() == nil {
			return err
		}
	}
	return nil
}
