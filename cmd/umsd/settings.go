package main

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/gateways/mx"
	"example.org/ums/gateways/relay/mtasts"
	"example.org/ums/keys"
	"example.org/ums/replication/choice"
	"example.org/ums/ta"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/wire"
)

const (
	settingsFile  = "umsd.toml"
	defaultListen = ":4642"
	maxSettings   = 1 << 20
)

// settings is the content of the settings file. Each value checks itself as it
// is read, which is what lets an error name its line.
type settings struct {
	source source

	Domain    domain        `toml:"domain"`
	Hostname  domain        `toml:"hostname"`
	Listen    listenAddress `toml:"listen"`
	Advertise []endpoint    `toml:"advertise"`
	Quota     cli.Size      `toml:"quota"`
	Cache     cli.Size      `toml:"cache"`
	Headroom  cli.Size      `toml:"headroom"`
	LogLevel  logLevel      `toml:"log_level"`
	LogFormat logFormat     `toml:"log_format"`
	Metrics   listenAddress `toml:"metrics"`
	TLS       tlsSettings   `toml:"tls"`
	Web       struct {
		Listen listenAddress `toml:"listen"`
		Plain  bool          `toml:"plain"`
		URL    siteAddress   `toml:"url"`
	} `toml:"web"`
	Mail      mailSettings      `toml:"mail"`
	Chat      chatPorts         `toml:"chat"`
	Smarthost smarthostSettings `toml:"smarthost"`
	Replicas  struct {
		Model     choice.Model  `toml:"model"`
		Preset    choice.Preset `toml:"preset"`
		Priority  []domain      `toml:"priority"`
		Reconcile interval      `toml:"reconcile"`
	} `toml:"replicas"`
	Router struct {
		Parents parentFlag `toml:"parents"`
	} `toml:"router"`
	Directory directorySettings `toml:"directory"`
	Discovery struct {
		Enabled   bool           `toml:"enabled"`
		Resolver  endpoint       `toml:"resolver"`
		Allow     []addressRange `toml:"allow"`
		CAFile    string         `toml:"ca_file"`
		HTTPSPort uint16         `toml:"https_port"`
	} `toml:"discovery"`
	Cluster clusterSettings `toml:"cluster"`
}

// quoted has the settings that check themselves, as the strings that they must
// be. The decoder would hand them a number or a table too, and lose its line.
type quoted struct {
	Domain, Hostname, Listen, Quota, Cache, Headroom string
	Advertise                                        []string
	LogLevel                                         string `toml:"log_level"`
	LogFormat                                        string `toml:"log_format"`
	Metrics                                          string
	Web                                              struct{ Listen, URL string }
	Chat                                             struct{ IRC, IRCS string }
	Router                                           struct{ Parents []string }
	Directory                                        struct {
		Size        string
		OfferMirror string `toml:"offer_mirror"`
		OfferEach   string `toml:"offer_each"`
	}
	Smarthost struct{ Address string }
	Mail      struct {
		MX, SMTP, SMTPS, IMAP, IMAPS string
		NNTP, NNTPS                  string
		Milters                      []string
		MaxSize                      string `toml:"max_size"`
		OldServer                    string `toml:"old_server"`
		MTASTS                       string `toml:"mta_sts"`
	}
	Replicas struct {
		Model, Preset, Reconcile string
		Priority                 []string
	}
	Discovery struct {
		Resolver string
		Allow    []string
	}
	Cluster struct {
		Address, Listen string
		NATS            []string
	}
}

func defaultSettings() settings {
	s := settings{Listen: listenAddress{defaultListen}}
	s.Discovery.Enabled, s.Smarthost.RequireTLS = true, true
	s.Mail.MaxSize, s.Mail.MTASTS.mode = mx.DefaultMaxSize, mtasts.Enforce
	return s
}

func readSettings(dir string) (settings, error) {
	path := filepath.Join(dir, settingsFile)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return settings{}, fmt.Errorf("%s %w: it has no %s; check --data and that the disk is mounted, or make a server with `umsd init`", dir, ta.ErrNoData, settingsFile)
	} else if err != nil {
		return settings{}, err
	}
	defer file.Close()
	return parseSettings(path, file)
}

func parseSettings(path string, saved io.Reader) (settings, error) {
	s := defaultSettings()
	text, err := io.ReadAll(io.LimitReader(cli.Text(saved), maxSettings+1))
	if err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	if len(text) > maxSettings {
		return s, fmt.Errorf("%s is over 1 MiB, so it is not a settings file", path)
	}
	s.source = source{path, string(text)}
	if err := cmp.Or(toml.Unmarshal(text, new(quoted)), toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&s)); err != nil {
		return s, s.source.explain(err)
	}
	switch {
	case s.Domain.name == "":
		return s, fmt.Errorf("%s names no domain; add a line like domain = \"example.org\" at the top", path)
	case s.Replicas.Model == choice.Priority && len(s.Replicas.Priority) == 0:
		return s, fmt.Errorf("%s is priority, which needs a list; add a line like %s", s.source.at("model"), examples["priority"])
	case len(s.Advertise) > wire.MaxEndpoints:
		return s, fmt.Errorf("%s may have %d addresses at most", s.source.at("advertise"), wire.MaxEndpoints)
	}
	return s, cmp.Or(s.TLS.check(s.source), s.Smarthost.check(s.source), s.Directory.check(s.source), s.Cluster.check(s.source),
		s.Router.Parents.check(s.Domain, s.source.at("parents")))
}

// hostname is the name by which mail servers and mail clients know this server.
func (s settings) hostname() keys.Domain { return cmp.Or(s.Hostname.name, s.Domain.name) }

// agent returns the settings as package ta takes them.
func (s settings) agent(dir string) (ta.Config, error) {
	config := ta.Config{
		Dir: dir, Domain: s.Domain.name, Advertise: s.advertised(),
		Quota: int64(s.Quota), Cache: int64(s.Cache), Headroom: int64(s.Headroom),
		Choice:    choice.Rule{Model: s.Replicas.Model, Preset: s.Replicas.Preset},
		Reconcile: s.Replicas.Reconcile.length,
		Parents:   s.Router.Parents.domains(),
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
		pem, err := os.ReadFile(within(dir, s.Discovery.CAFile))
		if config.Discovery.Roots = x509.NewCertPool(); err != nil || !config.Discovery.Roots.AppendCertsFromPEM(pem) {
			return config, fmt.Errorf("%s: %w", s.source.at("ca_file"), cmp.Or(err, errors.New("no PEM certificate in it")))
		}
	}
	return config, s.Cluster.checkPlace(dir)
}

// named returns the paths of the files that the settings name.
func (s settings) named(dir string) (paths []string) {
	c := s.Cluster
	for _, path := range []string{
		s.TLS.CertFile, s.TLS.KeyFile, s.Smarthost.PasswordFile, s.Discovery.CAFile,
		c.CAFile, c.CredsFile, c.PasswordFile, c.SystemCredsFile, c.SystemPasswordFile,
	} {
		if path != "" {
			paths = append(paths, within(dir, path))
		}
	}
	return paths
}

// advertised is the setting or else the listening address, with the domain in
// place of "any host". It is empty for port 0, which only listening can settle.
func (s settings) advertised() []string {
	var all []string
	for _, e := range s.Advertise {
		all = append(all, e.text)
	}
	host, port, _ := net.SplitHostPort(s.Listen.text)
	if len(all) > 0 || port == "0" {
		return all
	}
	if ip, _ := netip.ParseAddr(host); host == "" || ip.IsUnspecified() {
		host = string(s.Domain.name)
	}
	return []string{net.JoinHostPort(host, port)}
}

// within reads a path in the settings as relative to the data directory.
func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
