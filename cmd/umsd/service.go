package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/hangup"
	"example.org/ums/cmd/umsd/internal/logbook"
	"example.org/ums/cmd/umsd/internal/monitor"
	"example.org/ums/gateways/door"
	"example.org/ums/ta/cluster/member"
)

// stopWithin is more than the graces of the gateways, the hosted accounts and the relay
// together, so only a disk that hangs can use it up.
const stopWithin = 30 * time.Second

var errStuck = fmt.Errorf("gave up after %v of waiting to stop; all that was confirmed is on disk, but check that the disk answers", stopWithin)

// logFormat is the setting that says how the log is written.
type logFormat struct{ json bool }

func (f *logFormat) UnmarshalText(text []byte) error {
	format := strings.ToLower(strings.TrimSpace(string(text)))
	if f.json = format == "json"; !f.json && format != "text" {
		return fmt.Errorf("%.40q is not a format of the log; write one of text and json", text)
	}
	return nil
}

// service is a server as a service manager and a monitoring system know it.
type service struct {
	dir, version string
	shell        *cli.Shell
	log          *slog.Logger
	book         *logbook.Book
	monitor      *monitor.Monitor
	// read gives the settings file as it is now, under the flags, and started is what it first gave.
	read    func() (settings, error)
	started settings

	reloading sync.Mutex // guards applied, and is held to change premises
	// applied is what read last gave that had no mistake.
	applied settings
	// premises is nil while another node of a cluster leads.
	premises atomic.Pointer[premises]
}

// runService runs a server until ctx ends.
func runService(ctx context.Context, shell *cli.Shell, dir, version string, read func() (settings, error)) error {
	signal.Ignore(syscall.SIGPIPE) // Mail goes on when whatever reads the log has gone.
	settings, err := read()
	if err != nil {
		return err
	}
	s := &service{dir: dir, version: version, shell: shell, book: logbook.New(shell.Err), read: read, started: settings, applied: settings}
	s.book.Set(settings.LogLevel.level, settings.LogFormat.json)
	s.log = s.book.Logger()
	slog.SetDefault(s.log)
	log.SetOutput(logbook.Library(s.log, "a library").Writer())
	if member.IsNode(dir) {
		return s.runNode(ctx)
	}
	// A signal during the start is heeded after it, like any other.
	p, err := openPremises(context.WithoutCancel(ctx), dir, settings, s.log)
	if err != nil {
		return err
	}
	p.service = s
	s.premises.Store(p)
	metrics, closeMetrics, err := s.openMonitor(monitor.Config{Agent: p.agent, Commits: p.commits, Connections: p.connections})
	if err != nil {
		return errors.Join(err, p.hall.Close(), p.close())
	}
	defer closeMetrics()
	s.announce(p.String() + metrics)
	return s.run(ctx, p.serve, p.close)
}

// openMonitor completes a config, and returns what its port adds to the line that says "ready".
func (s *service) openMonitor(config monitor.Config) (address string, stop func(), err error) {
	config.Dir, config.Domain, config.Version, config.Book, config.Expiry = s.dir, s.started.Domain.name, s.version, s.book, s.expiry
	s.monitor = monitor.New(config)
	if s.started.Metrics.text == "" {
		return "", func() {}, nil
	}
	// It is no door of the hall, as it must answer until the end.
	d, err := port{"metrics", s.started.Metrics, noTLS}.open(nil, s.log)
	if err != nil {
		return "", nil, err
	}
	web := s.serveMonitor(d)
	return fmt.Sprintf(", metrics on %s", d.Addr()), func() { web.Close() }, nil
}

func (s *service) announce(addresses string) {
	s.log.Info("started", "version", s.version)
	s.shell.Notef("ready: %s", addresses)
	s.notify(daemon.SdNotifyReady)
}

func (s *service) serveMonitor(d door.Door) *http.Server {
	web := door.NewWebsite(s.monitor, logbook.Library(s.log, "the web server"))
	go func() {
		if err := web.Serve(d); err != nil {
			s.log.Error("cannot serve the metrics", "error", err)
		}
	}()
	return web.Server
}

func (s *service) run(ctx context.Context, serve func(context.Context) error, finish func() error) error {
	ctx, stop := context.WithCancel(ctx)
	var beside sync.WaitGroup
	beside.Go(func() { s.monitor.Run(ctx) })
	beside.Go(func() { s.heedHangups(ctx) })
	// The doors close only once the monitor says so.
	open, shut := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error, 1)
	go func() {
		err := serve(open)
		stop() // A door may have failed.
		beside.Wait()
		ended <- errors.Join(err, finish())
	}()
	<-ctx.Done()
	s.monitor.Stopping()
	s.notify(daemon.SdNotifyStopping)
	s.log.Info("stopping")
	shut()
	select {
	case err := <-ended:
		s.log.Info("stopped")
		return err
	case <-time.After(stopWithin):
		return errStuck
	}
}

func (s *service) heedHangups(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-hangup.Signals:
		}
		s.notify(daemon.SdNotifyReloading + "\n" + daemon.SdNotifyMonotonicUsec())
		err := s.reload()
		if s.monitor.Reloaded(err); err != nil {
			s.log.Error("the settings have a mistake, so nothing has changed", "problem", err)
		}
		if ctx.Err() == nil {
			s.notify(daemon.SdNotifyReady)
		}
	}
}

// notify tells systemd of a new state, if that is what runs the server.
func (s *service) notify(state string) {
	if _, err := daemon.SdNotify(false, state); err != nil {
		s.log.Warn("cannot reach systemd at NOTIFY_SOCKET", "error", err)
	}
}

func (p *premises) connections() map[string]int {
	open := map[string]int{}
	for name, d := range p.doors {
		open[name] = d.Connections()
	}
	return open
}

func (s *service) expiry() (time.Time, bool) {
	p := s.premises.Load()
	if p == nil || p.certificates == nil {
		return time.Time{}, false
	}
	return p.certificates.Expiry(), true
}
