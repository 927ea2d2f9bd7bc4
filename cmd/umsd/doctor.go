package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/doctor"
	"example.org/ums/gateways/door"
	"example.org/ums/gateways/relay"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
)

func (s *server) doctorCommand() *cobra.Command {
	var ports portFlags
	var recipients parentFlag
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check DNS, certificates, ports, peers, clock, disk and backups",
		Long: `Checks what the settings use: DNS, certificates, ports, peers, the queue, the clock, the disk and
the last backup. It says how to mend each thing that is wrong, and exits 1 if any is a failure.
It contacts only what the settings, the store, DNS and --to name, sends no message, and waits 20
seconds at most for them. If you give serve its ports as flags, give the same ones here.
JSON: area, check, verdict (ok, skipped, warning or failure), detail and mend.`,
		Example: `  umsd doctor
  umsd doctor --to example.net`,
		Args: cli.Args(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			settings, err := s.ownSettings()
			if err != nil {
				return err
			}
			ports.override(&settings)
			if len(recipients) > 0 && !settings.sends() {
				return cli.Usagef("--to tries internet mail, which this server does not send; set mx or a smarthost in %s", settingsFile)
			}
			patient, err := settings.patient(s.dir(), func(p *doctor.Patient) error { return s.question(ctx, p) })
			if err != nil {
				return err
			}
			patient.Recipients = recipients.domains()
			findings := doctor.Examine(ctx, patient)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return s.printFindings(findings)
		},
	}
	command.Flags().Var(&recipients, "to", "a domain whose mail server to greet, to see that port 25 is open outwards")
	ports.addFlags(command)
	return command
}

func (s *server) printFindings(findings []doctor.Finding) error {
	counts := map[doctor.Verdict]int{}
	for _, f := range findings {
		counts[f.Verdict]++
		lines := []string{fmt.Sprintf("%-8s %-12s %s: %s", f.Verdict, f.Area, f.Check, f.Detail)}
		if f.Mend != "" {
			lines = append(lines, fmt.Sprintf("%22s-> %s", "", f.Mend))
		}
		if err := cli.Print(s.Shell, f, lines...); err != nil {
			return err
		}
	}
	warnings := cli.Count(counts[doctor.Warning], "warning")
	if failures := counts[doctor.Failure]; failures > 0 {
		return fmt.Errorf("%s and %s; mend them as shown, and run this again", cli.Count(failures, "failure"), warnings)
	}
	s.Notef("No failure, and %s.", warnings)
	return nil
}

// question gives a patient what its agent says, and lets go of that again.
func (s *server) question(ctx context.Context, p *doctor.Patient) error {
	return s.withConsole(ctx, func(ctx context.Context, console ta.Console) (err error) {
		if member.IsNode(p.Dir) {
			if p.Nodes, err = wire.ClusterStatus.Call(ctx, console, wire.Nothing{}); err != nil {
				return err
			}
		}
		if p.State, err = doctor.Ask(ctx, console); err == nil && member.IsNode(p.Dir) {
			// The leader has told of its own disk.
			p.State.Free, err = store.FreeIn(p.Dir)
			p.State.Crowded = p.State.Free < p.Headroom
		}
		return err
	})
}

// patient describes the server to the doctor. An agent that question cannot reach is a finding.
func (s settings) patient(dir string, question func(*doctor.Patient) error) (doctor.Patient, error) {
	config, err := s.agent(dir)
	if err != nil {
		return doctor.Patient{}, err
	}
	p := doctor.Patient{
		Dir: dir, Domain: s.Domain.name, Hostname: s.hostname(), Network: config.Discovery, Policy: s.policy(),
		Listeners: s.listeners(), Headroom: cmp.Or(config.Headroom, ta.DefaultHeadroom), Secrets: s.secrets(dir),
	}
	p.Silence = question(&p)
	domains := []keys.Domain{p.Domain}
	if p.State != nil {
		domains = p.State.Domains
	}
	p.Certificates = s.certificateSource(dir, domains)
	if s.Mail.MX.text != "" {
		for _, milter := range s.Mail.Milters {
			p.Milters = append(p.Milters, milter.in(dir))
		}
	}
	key, err := relay.LoadKey(dir)
	if err != nil {
		return p, err
	}
	for _, domain := range domains {
		for _, r := range s.zone(domain, key) {
			if r.used {
				p.Records = append(p.Records, doctor.Record{Purpose: r.purpose, Domain: domain, Name: r.Name, Value: r.Value, Line: r.Zone})
			}
		}
	}
	if s.sends() {
		finder := discover.New(p.Network)
		p.Relay = &relay.Config{
			Hostname: p.Hostname, Dir: dir, OldServer: s.Mail.OldServer.text,
			Resolver: finder.Resolver(), DialGuarded: finder.DialGuarded, DialTrusted: finder.DialTrusted,
			Roots: p.Network.Roots, HTTPSPort: p.Network.HTTPSPort, SMTPPort: s.Mail.RemotePort,
		}
		p.Relay.Smarthost, err = s.smarthost(dir)
	}
	return p, err
}

// listeners leaves out a port 0, since only the running server knows what that became.
func (s settings) listeners() (all []doctor.Listener) {
	add := func(name string, at listenAddress, public uint16) {
		if at.loopback() {
			public = 0
		}
		if at.port() != 0 {
			all = append(all, doctor.Listener{Name: name, Address: at.text, Public: public})
		}
	}
	add("listen", s.Listen, 0)
	add("web", s.Web.Listen, 0)
	add("metrics", s.Metrics, 0)
	add("mx", s.Mail.MX, cmp.Or(s.Mail.RemotePort, 25))
	for _, p := range []port{
		{name: "smtp", at: s.Mail.SMTP}, {name: "smtps", at: s.Mail.SMTPS}, {name: "imap", at: s.Mail.IMAP}, {name: "imaps", at: s.Mail.IMAPS},
		{name: "nntp", at: s.Mail.NNTP}, {name: "nntps", at: s.Mail.NNTPS}, {name: "irc", at: s.Chat.IRC}, {name: "ircs", at: s.Chat.IRCS},
	} {
		add(p.name, p.at, p.at.port())
	}
	return all
}

func (s settings) secrets(dir string) []string {
	paths := []string{filepath.Join(dir, "umsd.key"), filepath.Join(dir, relay.KeyFile)}
	if member.IsNode(dir) {
		paths = append(paths, filepath.Join(dir, member.File))
	}
	for _, path := range []string{s.TLS.KeyFile, s.Smarthost.PasswordFile, s.Cluster.CredsFile, s.Cluster.PasswordFile, s.Cluster.SystemCredsFile, s.Cluster.SystemPasswordFile} {
		if path != "" {
			paths = append(paths, within(dir, path))
		}
	}
	return paths
}

func (s settings) certificateSource(dir string, domains []keys.Domain) door.Settings {
	from := door.Settings{Names: s.siteNames(domains), Dir: dir}
	if s.Web.Listen.text == "" {
		from.Names = from.Names[:1] // The others are names of the web port.
	}
	if s.TLS.ACME {
		from.ACME = &door.ACME{Directory: s.TLS.Directory}
	} else if s.TLS.CertFile != "" {
		from.CertFile, from.KeyFile = within(dir, s.TLS.CertFile), within(dir, s.TLS.KeyFile)
	}
	return from
}
