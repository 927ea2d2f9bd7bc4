package bridge

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/gateways/door"
	"example.org/ums/gateways/imap"
	"example.org/ums/gateways/irc"
	"example.org/ums/gateways/login"
	"example.org/ums/gateways/nntp"
	"example.org/ums/gateways/smtp"
	"example.org/ums/gateways/web"
	"example.org/ums/ta/wire"
)

// Bridge returns `ums bridge`.
func (c Commands) Bridge() *cobra.Command {
	ports := []port{
		{protocol: "smtp", usual: "127.0.0.1:1025"}, {protocol: "imap", usual: "127.0.0.1:1143"},
		{protocol: "smtp", implicit: true}, {protocol: "imap", implicit: true},
		{protocol: "irc"}, {protocol: "irc", implicit: true},
		{protocol: "nntp"}, {protocol: "nntp", implicit: true},
		{protocol: browsers},
	}
	var settings door.Settings
	command := &cobra.Command{
		Use:         "bridge",
		Annotations: client.Serves,
		Short:       "Serve mail clients, IRC clients, newsreaders and the web interface",
		Long: `Lets Thunderbird, mutt and other mail clients use this device. It prints their settings, then a line
that starts with "ready", and runs until SIGTERM or Ctrl-C. With no port given, SMTP is on
127.0.0.1:1025 and IMAP on 127.0.0.1:1143; IRC, NNTP and the web interface are served only if asked for.
Other ums commands work meanwhile. While your server is out of reach, clients read what this
device has, and mail clients keep what they would send.

Clients log in with a password from ` + "`ums password add`" + `. Only loopback takes one without TLS. Where TLS
is needed and no certificate is given, the bridge signs its own, and shows the fingerprint to compare.`,
		Example: `  ums bridge
  ums bridge --web 127.0.0.1:8080
  ums bridge --smtp 127.0.0.1:2525 --imap 127.0.0.1:2143
  ums bridge --irc 127.0.0.1:6667 --nntp 127.0.0.1:1119
  ums bridge --smtps :4465 --imaps :9993 --cert-file chain.pem --key-file key.pem`,
		Args: cli.Args(0, 0),
		RunE: c.WithAgent(func(ctx context.Context, _ []string) error { return c.bridge(ctx, chosen(ports), settings) }),
	}
	for i, p := range ports {
		usage := "serve " + strings.ToUpper(p.protocol) + " at `HOST:PORT`"
		if p.implicit {
			usage += ", starting with TLS"
		} else if p.protocol == browsers {
			usage = "serve the web interface at `HOST:PORT`"
		}
		command.Flags().StringVar(&ports[i].address, p.name(), "", usage)
	}
	command.Flags().StringVar(&settings.CertFile, "cert-file", "", "the PEM `file` of a certificate and its chain, which is read again when it changes")
	command.Flags().StringVar(&settings.KeyFile, "key-file", "", "the PEM `file` of its key")
	command.PreRunE = func(*cobra.Command, []string) error {
		if (settings.CertFile == "") != (settings.KeyFile == "") {
			return cli.Usagef("--cert-file and --key-file go together; give both")
		}
		for _, p := range chosen(ports) {
			if _, _, err := net.SplitHostPort(p.address); err != nil {
				return cli.Usagef("--%s: %.80q is not HOST:PORT; write one like 127.0.0.1:1143", p.name(), p.address)
			}
		}
		return nil
	}
	return command
}

func (c Commands) bridge(ctx context.Context, ports []port, settings door.Settings) error {
	passwords, err := c.Agent.Passwords()
	if err != nil {
		return err
	}
	profile, err := c.Profile()
	if err != nil {
		return err
	}
	log := c.Logger(slog.LevelInfo)
	settings.Dir, settings.Names, settings.Log = profile, hostNames(ports), log
	gate := login.NewGate(c.Agent, log)
	gateways := map[string]door.Gateway{
		"nntp": nntp.New(nntp.Config{Gate: gate, Log: log}),
		"smtp": smtp.New(smtp.Config{Gate: gate, Log: log}),
		"imap": imap.New(imap.Config{Gate: gate, Log: log}),
		"irc":  irc.New(irc.Config{Gate: gate, Hostname: string(c.Agent.Address().Domain()), Log: log}),
	}
	var hall door.Hall
	defer hall.Close()
	var all []clientSetting
	load := sync.OnceValues(settings.Load)
	for _, p := range ports {
		d, fingerprint, err := p.open(settings, load)
		if err != nil {
			return fmt.Errorf("--%s: %w", p.name(), err)
		}
		setting := p.setting(d, c.Agent.Address(), fingerprint)
		if p.protocol == browsers { // It is the last, and describes the others.
			setting.URL = setting.site()
			pages := web.New(web.Config{Gate: gate, Site: wire.Site(setting.URL), Dir: filepath.Join(profile, web.Dir), Clients: describe(all), Log: log})
			defer pages.Close()
			website := door.NewWebsite(pages, slog.NewLogLogger(log.Handler(), slog.LevelDebug))
			website.TLSConfig, gateways[browsers] = d.TLS, website
		}
		hall.Add(p.name(), d, gateways[p.protocol])
		all = append(all, setting)
	}
	if err := c.showSettings(all); err != nil {
		return err
	}
	if site := all[len(all)-1].URL; site != "" {
		c.Notef("Open %s in a browser.", site)
	}
	if len(passwords) == 0 {
		c.Notef("You have no app password yet; make one with `ums password add LABEL`.")
	}
	c.Notef("ready: %s, %s", c.Agent.Address(), &hall)
	return c.WhileRunning(ctx, hall.Serve)
}

// showSettings prints what to type into a mail client.
func (c Commands) showSettings(all []clientSetting) error {
	err := cli.Table(c.Shell, all, "SERVICE HOST PORT SECURITY USER", func(s clientSetting) []string {
		return []string{strings.ToUpper(s.Protocol), s.Host, strconv.Itoa(s.Port), s.Security, string(s.User)}
	})
	at := slices.IndexFunc(all, func(s clientSetting) bool { return s.Fingerprint != "" })
	if err != nil || c.JSON || at < 0 {
		return err
	}
	return cli.Print(c.Shell, all[at], "The certificate is self-signed. Accept it only if its SHA-256 fingerprint is", all[at].Fingerprint)
}
