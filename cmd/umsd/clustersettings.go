package main

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"example.org/ums/cmd/umsd/internal/joining"
	"example.org/ums/ta"
	"example.org/ums/ta/cluster"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/cluster/mesh"
)

type clusterSettings struct {
	Address nodeName      `toml:"address"`
	Listen  listenAddress `toml:"listen"`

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

func (n *nodeName) UnmarshalText(text []byte) (err error) {
	n.text, err = joining.Name(string(text))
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
	pair := func(prefix, user, passwordFile string) error {
		switch {
		case user != "" && passwordFile == "":
			return fmt.Errorf("%s needs a %spassword_file beside it; set both or neither", file.at(prefix+"user"), prefix)
		case user == "" && passwordFile != "":
			return fmt.Errorf("%s needs a %suser beside it; set both or neither", file.at(prefix+"password_file"), prefix)
		}
		return nil
	}
	return cmp.Or(pair("nats_", c.User, c.PasswordFile), pair("nats_system_", c.SystemUser, c.SystemPasswordFile))
}

// checkPlace keeps a node that has lost its folder from serving alone, beside its cluster.
func (c clusterSettings) checkPlace(dir string) error {
	if c.Address.text == "" || member.IsNode(dir) {
		return nil
	}
	return fmt.Errorf("%s names this server the node %s, and %s has no folder %q; if `umsd cluster init` was interrupted run it again, "+
		"if the cluster runs empty this directory and join it, and if it is gone for good remove address under [cluster]", settingsFile, c.Address.text, dir, member.Dir)
}

// external is nil unless a NATS cluster is named.
func (c clusterSettings) external(dir string) (*mesh.External, error) {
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
		pem, err := os.ReadFile(within(dir, c.CAFile))
		if e.Roots = x509.NewCertPool(); err != nil || !e.Roots.AppendCertsFromPEM(pem) {
			failures[2] = fmt.Errorf("nats_ca_file: %w", cmp.Or(err, errors.New("no PEM certificate in it")))
		}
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

// mesh returns how a node reaches the others, once its settings and its key
// have proved to be those that it joined with.
func (s settings) mesh(dir string, m member.Member) (mesh.Config, error) {
	switch seed, err := ta.Seed(dir); {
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
	config.External, err = s.Cluster.external(dir)
	return config, err
}
