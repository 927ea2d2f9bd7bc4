// Package service is `umsd serve`: a server as a service manager and a monitoring system
// know it, with its signals, its reloads and, in a cluster, its terms as the leader.
package service

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/hangup"
	"example.org/ums/cmd/umsd/internal/logbook"
	"example.org/ums/cmd/umsd/internal/monitor"
	"example.org/ums/cmd/umsd/internal/premises"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/gateways/door"
	"example.org/ums/gateways/web/operator"
	"example.org/ums/ta/cluster/member"
)

// stopWithin is more than the graces of the gateways, the hosted accounts and the relay
// together, so only a disk that hangs can use it up.
const stopWithin = 30 * time.Second

var errStuck = fmt.Errorf("gave up after %v of waiting to stop; all that was confirmed is on disk, but check that the disk answers", stopWithin)

// service is a server as a service manager and a monitoring system know it.
type service struct {
	dir, version string
	shell        *cli.Shell
	log          *slog.Logger
	book         *logbook.Book
	monitor      *monitor.Monitor
	flags        settings.Overrides
	// started is what the settings file first said, under the flags.
	started settings.Settings

	reloading sync.Mutex // guards applied, and is held to change premises
	// applied is what it last said that had no mistake.
	applied settings.Settings
	// premises is nil while another node of a cluster leads.
	premises atomic.Pointer[premises.Premises]
}

// runService runs a server until ctx ends.
func runService(ctx context.Context, shell *cli.Shell, dir, version string, flags settings.Overrides) error {
	signal.Ignore(syscall.SIGPIPE) // Mail goes on when whatever reads the log has gone.
	first, err := flags.Read(dir)
	if err != nil {
		return err
	}
	s := &service{dir: dir, version: version, shell: shell, book: logbook.New(shell.Err), flags: flags, started: first, applied: first}
	s.book.Set(first.LogLevel.Level(), first.LogFormat.JSON())
	s.log = s.book.Logger()
	slog.SetDefault(s.log)
	log.SetOutput(logbook.Library(s.log, "a library").Writer())
	if member.IsNode(dir) {
		return s.runNode(ctx)
	}
	// A signal during the start is heeded after it, like any other.
	p, err := premises.Open(context.WithoutCancel(ctx), premises.Config{Settings: first, Dir: dir, Log: s.log, Commits: monitor.NewCommits(), Service: s})
	if err != nil {
		return err
	}
	s.premises.Store(p)
	metrics, closeMetrics, err := s.openMonitor(monitor.Config{Agent: p.Agent(), Commits: p.Commits, Connections: p.Connections})
	if err != nil {
		return errors.Join(err, p.Close())
	}
	defer closeMetrics()
	s.announce(p.String() + metrics)
	return s.run(ctx, p.Serve, p.Close)
}

// openMonitor completes a config, and returns what its port adds to the line that says "ready".
func (s *service) openMonitor(config monitor.Config) (address string, stop func(), err error) {
	config.Dir, config.Domain, config.Version, config.Book, config.Expiry = s.dir, s.started.Domain.Name(), s.version, s.book, s.expiry
	s.monitor = monitor.New(config)
	if !s.started.Metrics.IsSet() {
		return "", func() {}, nil
	}
	// It is no door of the hall, as it must answer until the end.
	d, err := premises.OpenPlain("metrics", s.started.Metrics, s.log)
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

func (s *service) expiry() (time.Time, bool) {
	if p := s.premises.Load(); p != nil {
		return p.Expiry()
	}
	return time.Time{}, false
}

func (s *service) Condition() operator.Condition {
	return operator.Condition{Version: s.version, Trouble: s.monitor.Ready()}
}

func (s *service) InternetMail() int64 { return int64(s.book.Count("mail received")) }

func (s *service) Applied() settings.Settings {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	return s.applied
}
