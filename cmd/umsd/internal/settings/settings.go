// Package settings is umsd.toml, and the flags that override it.
//
// Call [Read]. What it returns has been checked, and a mistake comes back with its line and
// an example. The methods of [Settings] give each part of the server its own kind of config.
package settings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/gateways/mx"
	"example.org/ums/gateways/relay/mtasts"
	"example.org/ums/keys"
	"example.org/ums/replication/choice"
	"example.org/ums/ta/datadir"
	"example.org/ums/ta/wire"
)

// File is the name of the settings in a data directory.
const File = "umsd.toml"

const (
	defaultListen = ":4642"
	maxSettings   = 1 << 20
)

// Settings is the content of the settings file. Each value checks itself as it
// is read, which is what lets an error name its line.
type Settings struct {
	source source

	Domain    Domain        `toml:"domain"`
	Hostname  Domain        `toml:"hostname"`
	Listen    ListenAddress `toml:"listen"`
	Advertise []Endpoint    `toml:"advertise"`
	Quota     cli.Size      `toml:"quota"`
	Cache     cli.Size      `toml:"cache"`
	Headroom  cli.Size      `toml:"headroom"`
	LogLevel  logLevel      `toml:"log_level"`
	LogFormat logFormat     `toml:"log_format"`
	Metrics   ListenAddress `toml:"metrics"`
	TLS       tlsSettings   `toml:"tls"`
	Web       struct {
		Listen ListenAddress `toml:"listen"`
		Plain  bool          `toml:"plain"`
		URL    siteAddress   `toml:"url"`
	} `toml:"web"`
	Mail      Mail              `toml:"mail"`
	Chat      chatPorts         `toml:"chat"`
	Smarthost smarthostSettings `toml:"smarthost"`
	Replicas  struct {
		Model     choice.Model  `toml:"model"`
		Preset    choice.Preset `toml:"preset"`
		Priority  []Domain      `toml:"priority"`
		Reconcile interval      `toml:"reconcile"`
	} `toml:"replicas"`
	Router struct {
		Parents Domains `toml:"parents"`
	} `toml:"router"`
	Directory directorySettings `toml:"directory"`
	Discovery struct {
		Enabled   bool           `toml:"enabled"`
		Resolver  Endpoint       `toml:"resolver"`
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

func defaultSettings() Settings {
	s := Settings{Listen: ListenAddress{defaultListen}}
	s.Discovery.Enabled, s.Smarthost.RequireTLS = true, true
	s.Mail.MaxSize, s.Mail.MTASTS.mode = mx.DefaultMaxSize, mtasts.Enforce
	return s
}

// Read returns the settings in a data directory.
func Read(dir string) (Settings, error) {
	path := filepath.Join(dir, File)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Settings{}, fmt.Errorf("%s %w: it has no %s; check --data and that the disk is mounted, or make a server with `umsd init`", dir, datadir.ErrNoData, File)
	} else if err != nil {
		return Settings{}, err
	}
	defer file.Close()
	return Parse(path, file)
}

// Parse returns the settings in a text, whose errors are to name path.
func Parse(path string, saved io.Reader) (Settings, error) {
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
		s.Router.Parents.checkParents(s.Domain, s.source.at("parents")))
}

// Text is the file as it was written.
func (s Settings) Text() string { return s.source.text }

// Host is the name by which mail servers and mail clients know this server.
func (s Settings) Host() keys.Domain { return cmp.Or(s.Hostname.name, s.Domain.name) }
