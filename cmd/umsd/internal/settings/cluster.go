package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"example.org/ums/ta/cluster"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/datadir"
	"example.org/ums/ta/discover"
)

type clusterSettings struct {
	Address nodeName      `toml:"address"`
	Listen  ListenAddress `toml:"listen"`

	NATS               []natsURL `toml:"nats"`
	CAFile             string    `toml:"nats_ca_file"`
	CredsFile          string    `toml:"nats_creds_file"`
	User               string    `toml:"nats_user"`
	PasswordFile       string    `toml:"nats_password_file"`
	SystemCredsFile    string    `toml:"nats_system_creds_file"`
	SystemUser         string    `toml:"nats_system_user"`
	SystemPasswordFile string    `toml:"nats_system_password_file"`
	SyncsAlways        bool      `toml:"nats_syncs_always"`
}

type nodeName struct{ text string }

func (n nodeName) String() string { return n.text }

func (n *nodeName) UnmarshalText(text []byte) (err error) {
	n.text, err = NodeName(string(text))
	return err
}

type natsURL struct{ text string }

func (n *natsURL) UnmarshalText(text []byte) error {
	if n.text = strings.TrimSpace(string(text)); strings.Contains(n.text, "@") { // It may hold a password, so it is not shown.
		return errors.New("a login has no place in a URL, so use nats_user and nats_password_file; write one like tls://nats.example.org:4222")
	} else if !strings.Contains(n.text, "://") {
		n.text = "nats://" + n.text
	}
	if parsed, err := url.Parse(n.text); err != nil || parsed.Hostname() == "" || strings.Contains(n.text, ",") || !slices.Contains([]string{"nats", "tls"}, parsed.Scheme) {
		return fmt.Errorf("%.80q is not the URL of a NATS server; write one like tls://nats.example.org:4222", text)
	}
	return nil
}

func (c clusterSettings) check(file source) error {
	return cmp.Or(file.together("nats_user", c.User, "nats_password_file", c.PasswordFile),
		file.together("nats_system_user", c.SystemUser, "nats_system_password_file", c.SystemPasswordFile))
}

// checkPlace keeps a node that has lost its folder from serving alone, beside its cluster.
func (c clusterSettings) checkPlace(dir string) error {
	if c.Address.text == "" || member.IsNode(dir) {
		return nil
	}
	return fmt.Errorf("%s names this server the node %s, and %s has no folder %q; if `umsd cluster init` was interrupted run it again, "+
		"if the cluster runs empty this directory and join it, and if it is gone for good remove address under [cluster]", File, c.Address.text, dir, member.Dir)
}

// External is nil unless a NATS cluster is named.
func (c clusterSettings) External(dir string) (*mesh.External, error) {
	if len(c.NATS) == 0 {
		return nil, nil
	}
	e := &mesh.External{SyncsAlways: c.SyncsAlways}
	for _, server := range c.NATS {
		e.URLs = append(e.URLs, server.text)
	}
	var failures [3]error
	e.Login, failures[0] = natsLogin(dir, c.CredsFile, c.User, c.PasswordFile)
	e.System, failures[1] = natsLogin(dir, c.SystemCredsFile, c.SystemUser, c.SystemPasswordFile)
	if c.CAFile != "" {
		e.Roots, failures[2] = readRoots(within(dir, c.CAFile), "nats_ca_file")
	}
	return e, errors.Join(failures[:]...)
}

func natsLogin(dir, credsFile, user, passwordFile string) (login mesh.Login, err error) {
	if credsFile != "" {
		login.Credentials = within(dir, credsFile)
	}
	if login.User = user; user != "" {
		if login.Password, err = readPassword(within(dir, passwordFile)); err != nil {
			err = fmt.Errorf("the password of the NATS user %q, in %s: %w", user, passwordFile, err)
		}
	}
	return login, err
}

// Mesh returns how a node reaches the others, once its settings and its key
// have proved to be those that it joined with.
func (s Settings) Mesh(dir string, m member.Member) (mesh.Config, error) {
	switch seed, err := datadir.Seed(dir); {
	case s.Domain.name != m.Domain:
		return mesh.Config{}, fmt.Errorf("%s is %s, and the node %s belongs to the cluster of %s; put that back", s.source.at("domain"), s.Domain.name, m.Name, m.Domain)
	case s.Cluster.Address.text != m.Name:
		return mesh.Config{}, fmt.Errorf("this is the node %s, and a node keeps its address; set address = %[1]q under [cluster] in %s, or empty the directory and join under another", m.Name, s.source.path)
	case err == nil && seed != m.Seed:
		return mesh.Config{}, fmt.Errorf("the node %s has the key of another server than its cluster; empty %s and join again", m.Name, dir)
	}
	known, err := cluster.Addresses(dir)
	if err != nil {
		return mesh.Config{}, err
	}
	config := m.Mesh(dir, known)
	config.Listen = s.Cluster.Listen.text
	config.External, err = s.Cluster.External(dir)
	return config, err
}

// NodeName gives a node's address the one spelling by which the cluster knows it.
func NodeName(address string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(address))
	host, port, _ := net.SplitHostPort(name)
	if discover.CheckEndpoint(name) != nil || IsWildcard(host) {
		return "", fmt.Errorf("%.80q is not an address at which other machines can reach this one; write one like 10.0.0.1:4643", address)
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.Unmap().String()
	}
	return net.JoinHostPort(strings.TrimSuffix(host, "."), port), nil
}

// IsWildcard reports whether a host stands for every address of a machine.
func IsWildcard(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return host == "" || ip.IsUnspecified()
}
