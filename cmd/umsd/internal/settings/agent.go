package settings

import (
	"net"

	"example.org/ums/replication/choice"
	"example.org/ums/ta"
	"example.org/ums/ta/discover"
)

// Agent returns the settings as package ta takes them.
func (s Settings) Agent(dir string) (ta.Config, error) {
	config := ta.Config{
		Dir: dir, Domain: s.Domain.name, Advertise: s.Advertised(),
		Quota: int64(s.Quota), Cache: int64(s.Cache), Headroom: int64(s.Headroom),
		Choice:    choice.Rule{Model: s.Replicas.Model, Preset: s.Replicas.Preset},
		Reconcile: s.Replicas.Reconcile.length,
		Parents:   s.Router.Parents.Names(),
		Directory: int64(s.Directory.Size), Quorums: s.Directory.quorums(), Offer: s.Directory.offer(),
		Discover:  s.Discovery.Enabled,
		Discovery: discover.Config{Resolver: s.Discovery.Resolver.text, HTTPSPort: s.Discovery.HTTPSPort},
	}
	for _, preferred := range s.Replicas.Priority {
		config.Choice.Priority = append(config.Choice.Priority, preferred.name)
	}
	for _, allowed := range s.Discovery.Allow {
		config.Discovery.Allow = append(config.Discovery.Allow, allowed.prefix)
	}
	if s.Discovery.CAFile != "" {
		var err error
		if config.Discovery.Roots, err = readRoots(within(dir, s.Discovery.CAFile), s.source.at("ca_file")); err != nil {
			return config, err
		}
	}
	return config, s.Cluster.checkPlace(dir)
}

// Advertised is the setting or else the listening address, with the domain in
// place of "any host". It is empty for port 0, which only listening can settle.
func (s Settings) Advertised() []string {
	var all []string
	for _, e := range s.Advertise {
		all = append(all, e.text)
	}
	host, port, _ := net.SplitHostPort(s.Listen.text)
	if len(all) > 0 || port == "0" {
		return all
	}
	if IsWildcard(host) {
		host = string(s.Domain.name)
	}
	return []string{net.JoinHostPort(host, port)}
}
