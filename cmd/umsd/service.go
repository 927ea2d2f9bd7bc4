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
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/hangup"
	"example.org/ums/cmd/umsd/internal/logbook"
	"example.org/ums/cmd/umsd/internal/monitor"
	"example.org/ums/gateways/door"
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

// service is the premises as a service manager and a monitoring system know them.
type service struct {
	*premises
	book    *logbook.Book
	monitor *monitor.Monitor
	// read gives the settings file as it is now, under the flags. applied is what it last
	// gave that had no mistake, while the premises keep what they were opened with.
	read    func() (settings, error)
	applied settings
}

// runService runs a server until ctx ends.
func runService(ctx context.Context, shell *cli.Shell, dir, version string, read func() (settings, error)) error {
	signal.Ignore(syscall.SIGPIPE) // Mail goes on when whatever reads the log has gone.
	settings, err := read()
	if err != nil {
		return err
	}
	s := &service{book: logbook.New(shell.Err), read: read, applied: settings}
	s.book.Set(settings.LogLevel.level, settings.LogFormat.json)
	slog.SetDefault(s.book.Logger())
	log.SetOutput(logbook.Library(s.book.Logger(), "a library").Writer())
	// A signal during the start is heeded after it, like any other.
	if s.premises, err = openPremises(context.WithoutCancel(ctx), dir, settings, s.book.Logger()); err != nil {
		return err
	}
	s.monitor = monitor.New(monitor.Config{
		Dir: dir, Domain: s.Domain.name, Version: version, Agent: s.agent, Commits: s.commits, Book: s.book,
		Connections: s.connections, Expiry: s.expiry,
	})
	addresses := s.String()
	if s.Metrics.text != "" {
		// It is no door of the hall, as it must answer until the end.
		d, err := s.openDoor(port{"metrics", s.Metrics, noTLS}, nil)
		if err != nil {
			return errors.Join(err, s.hall.Close(), s.close())
		}
		defer s.serveMonitor(d).Close()
		addresses += fmt.Sprintf(", metrics on %s", d.Addr())
	}
	s.log.Info("started", "version", version)
	shell.Notef("ready: %s", addresses)
	s.notify(daemon.SdNotifyReady)
	return s.run(ctx)
}

func (s *service) serveMonitor(d door.Door) *http.Server {
	web := newWebsite(s.monitor, s.log)
	go func() {
		if err := web.Serve(d); err != nil {
			s.log.Error("cannot serve the metrics", "error", err)
		}
	}()
	return web.Server
}

func (s *service) run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var beside sync.WaitGroup
	beside.Go(func() { s.monitor.Run(ctx) })
	beside.Go(func() { s.heedHangups(ctx) })
	// The doors close only once the monitor says so.
	open, shut := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error, 1)
	go func() {
		err := s.serve(open)
		stop() // A door may have failed.
		beside.Wait()
		ended <- errors.Join(err, s.close())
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

func (s *service) connections() map[string]int {
	open := map[string]int{}
	for name, d := range s.doors {
		open[name] = d.Connections()
	}
	return open
}

func (s *service) expiry() (time.Time, bool) {
	if s.certificates == nil {
		return time.Time{}, false
	}
	return s.certificates.Expiry(), true
}
