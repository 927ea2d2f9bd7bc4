package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/net/netutil"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta"
)

func (s *server) serveCommand() *cobra.Command {
	var f founding
	var web listenAddress
	var create bool
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Runs the server until SIGTERM or Ctrl-C, and prints a line that starts with "ready" once it is
listening. Flags override umsd.toml. An empty data directory is an error, since it may be a disk
that is not mounted, unless --init is given.`,
		Example: `  umsd serve
  umsd serve --web :8080
  umsd serve --init --domain example.org`,
		Args: cli.Args(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if create && ta.CheckVacant(s.dir()) == nil {
				if err := s.found(f); err != nil {
					return err
				}
				f = founding{} // They are in the settings now.
			}
			settings, err := readSettings(s.dir())
			if err != nil {
				return err
			}
			if err := settings.override(f, web); err != nil {
				return err
			}
			return s.serve(command.Context(), settings)
		},
	}
	f.addFlags(command)
	command.Flags().Var(&web, "web", "where to serve /.well-known/ums")
	command.Flags().BoolVar(&create, "init", false, "make the server first, if the directory has none")
	return command
}

func (s *settings) override(f founding, web listenAddress) error {
	var asked domain
	if f.domain != "" && (asked.UnmarshalText([]byte(f.domain)) != nil || asked != s.Domain) {
		return fmt.Errorf("this is the server of %s, and --domain says %q", s.Domain.name, f.domain)
	}
	if f.advertise.text != "" {
		s.Advertise = []endpoint{f.advertise}
	}
	if f.linksOnly {
		s.Discovery.Enabled = false
	}
	s.Listen, s.Web.Listen = cmp.Or(f.listen, s.Listen), cmp.Or(web, s.Web.Listen)
	return nil
}

func (s *server) serve(ctx context.Context, settings settings) error {
	log := s.Logger(settings.LogLevel.level)
	agent, err := startAgent(s.dir(), settings, log)
	if err != nil {
		return err
	}
	ready := fmt.Sprintf("ready: %s on %s", settings.Domain.name, agent.Address())
	failed := make(chan error, 1)
	if settings.Web.Listen.text != "" {
		listener, err := listenWeb(s.dir(), settings)
		if err != nil {
			return errors.Join(err, agent.Close())
		}
		web := newWebServer(agent.Web(), log)
		defer web.Close()
		go func() { failed <- web.Serve(listener) }()
		ready += fmt.Sprintf(", web on %s", listener.Addr())
	}
	s.Notef("%s", ready)
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	return errors.Join(err, agent.Close())
}

func startAgent(dir string, settings settings, log *slog.Logger) (*ta.Agent, error) {
	config, err := settings.agent(dir)
	if err != nil {
		return nil, err
	}
	config.Log = log
	agent, err := ta.Open(config)
	if err != nil {
		return nil, err
	}
	if err := agent.Listen(settings.Listen.text); err != nil {
		return nil, errors.Join(fmt.Errorf("%w; stop what has that address, or change listen in %s", err, settingsFile), agent.Close())
	}
	return agent, nil
}

func listenWeb(dir string, settings settings) (net.Listener, error) {
	const maxConnections = 1024
	var secure *tls.Config
	if web := settings.Web; web.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(within(dir, web.CertFile), within(dir, web.KeyFile))
		if err != nil {
			return nil, fmt.Errorf("%s and its key_file: %w", settings.source.at("cert_file"), err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	listener, err := net.Listen("tcp", settings.Web.Listen.text)
	if err != nil {
		return nil, fmt.Errorf("web: %w; stop what has that address, or choose another with --web", err)
	}
	if listener = netutil.LimitListener(listener, maxConnections); secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	return listener, nil
}

func newWebServer(pages http.Handler, log *slog.Logger) *http.Server {
	const patience = 10 * time.Second
	return &http.Server{
		Handler: pages, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		ReadTimeout: patience, WriteTimeout: patience, IdleTimeout: patience, MaxHeaderBytes: 16 << 10,
	}
}
