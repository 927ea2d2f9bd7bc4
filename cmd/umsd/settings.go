package main

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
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
	Domain    domain        `toml:"domain"`
	Listen    listenAddress `toml:"listen"`
	Advertise []endpoint    `toml:"advertise"`
	Quota     cli.Size      `toml:"quota"`
	Cache     cli.Size      `toml:"cache"`
	Headroom  cli.Size      `toml:"headroom"`
	LogLevel  logLevel      `toml:"log_level"`
	Web       struct {
		Listen   listenAddress `toml:"listen"`
		CertFile string        `toml:"cert_file"`
		KeyFile  string        `toml:"key_file"`
	} `toml:"web"`
	Discovery struct {
		Enabled   bool           `toml:"enabled"`
		Resolver  endpoint       `toml:"resolver"`
		Allow     []addressRange `toml:"allow"`
		CAFile    string         `toml:"ca_file"`
		HTTPSPort uint16         `toml:"https_port"`
	} `toml:"discovery"`
}

func defaultSettings() settings {
	s := settings{Listen: listenAddress{defaultListen}}
	s.Discovery.Enabled = true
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
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&s); err != nil {
		return s, explainSettings(path, text, err)
	}
	switch {
	case s.Domain.name == "":
		return s, fmt.Errorf("%s names no domain; add a line like domain = \"example.org\" at the top", path)
	case len(s.Advertise) > wire.MaxEndpoints:
		return s, fmt.Errorf("%s: advertise may have %d addresses at most", path, wire.MaxEndpoints)
	case (s.Web.CertFile == "") != (s.Web.KeyFile == ""):
		return s, fmt.Errorf("%s: web.cert_file and web.key_file go together; set both or neither", path)
	}
	return s, nil
}

// examples shows a right line for each setting.
var examples = map[string]string{
	"domain": `domain = "example.org"`, "listen": `listen = ":4642"`, "advertise": `advertise = ["ums.example.org:4642"]`,
	"quota": `quota = "10 GiB"`, "cache": `cache = "5 GiB"`, "headroom": `headroom = "256 MiB"`, "log_level": `log_level = "info"`,
	"cert_file": `cert_file = 'cert.pem' under [web]`, "key_file": `key_file = 'key.pem' under [web]`,
	"enabled": `enabled = true under [discovery]`, "resolver": `resolver = "192.0.2.53:53" under [discovery]`,
	"allow": `allow = ["10.0.0.0/8"] under [discovery]`, "ca_file": `ca_file = 'ca.pem' under [discovery]`,
	"https_port": `https_port = 443 under [discovery]`,
}

// explainSettings gives the line of a mistake, and what a right one looks like.
func explainSettings(path string, text []byte, err error) error {
	problem, ok := errors.AsType[*toml.DecodeError](err)
	unknown, isUnknown := errors.AsType[*toml.StrictMissingError](err)
	if isUnknown {
		problem = &unknown.Errors[0]
	} else if !ok {
		return fmt.Errorf("%s: %w", path, err)
	}
	number, _ := problem.Position()
	lines := strings.Split(string(text), "\n")
	line := strings.TrimSpace(lines[min(max(number, 1), len(lines))-1])
	name, _, _ := strings.Cut(line, "=")
	hint := "`umsd init --help` lists the settings"
	if example, ok := examples[strings.TrimSpace(name)]; ok {
		hint = "it goes like " + example
	}
	what := strings.TrimPrefix(problem.Error(), "toml: ")
	switch {
	case isUnknown:
		what = fmt.Sprintf("there is no setting %q", strings.Join(problem.Key(), "."))
	case strings.Contains(what, "; write one"):
		return fmt.Errorf("%s, line %d: %s", path, number, what)
	case strings.HasPrefix(what, "cannot "):
		what = "the wrong kind of value"
	}
	return fmt.Errorf("%s, line %d: %s, in `%.80s`; %s", path, number, what, line, hint)
}

// agent returns the settings as package ta takes them.
func (s settings) agent(dir string) (ta.Config, error) {
	config := ta.Config{
		Dir: dir, Domain: s.Domain.name, Advertise: s.advertised(),
		Quota: int64(s.Quota), Cache: int64(s.Cache), Headroom: int64(s.Headroom),
		Discover:  s.Discovery.Enabled,
		Discovery: discover.Config{Resolver: s.Discovery.Resolver.text, HTTPSPort: s.Discovery.HTTPSPort},
	}
	for _, allowed := range s.Discovery.Allow {
		config.Discovery.Allow = append(config.Discovery.Allow, allowed.prefix)
	}
	if s.Discovery.CAFile != "" {
		pem, err := os.ReadFile(within(dir, s.Discovery.CAFile))
		if config.Discovery.Roots = x509.NewCertPool(); err != nil || !config.Discovery.Roots.AppendCertsFromPEM(pem) {
			return config, fmt.Errorf("discovery.ca_file in %s: %w", settingsFile, cmp.Or(err, errors.New("no PEM certificate in it")))
		}
	}
	return config, nil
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

type domain struct{ name keys.Domain }

func (d *domain) UnmarshalText(text []byte) (err error) {
	d.name, err = keys.ParseDomain(string(text))
	return err
}

type logLevel struct{ level slog.Level }

func (l *logLevel) UnmarshalText(text []byte) error {
	if l.level.UnmarshalText(text) != nil {
		return fmt.Errorf("%.40q is not a log level; write one of debug, info, warn and error", text)
	}
	return nil
}

type addressRange struct{ prefix netip.Prefix }

func (r *addressRange) UnmarshalText(text []byte) (err error) {
	if r.prefix, err = netip.ParsePrefix(strings.TrimSpace(string(text))); err != nil {
		return fmt.Errorf("%.60q is not a range of addresses; write one like 10.0.0.0/8", text)
	}
	return nil
}
