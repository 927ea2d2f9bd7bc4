package uatest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// Device is an agent whose failures fail the test.
type Device struct {
	*ua.Agent
	T      *testing.T
	Ctx    context.Context
	Server *tatest.Server
	Dir    string
	Phrase keys.Phrase

	// mu guards what follows, which a test may use while the agent does nothing.
	mu        sync.Mutex
	Warnings  []string
	Transfers []ua.Transfer
}

// NewDevice returns a device that has no agent yet, for a test that enrols it itself.
func NewDevice(t *testing.T, server *tatest.Server) *Device {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	d := &Device{T: t, Ctx: ctx, Server: server, Dir: t.TempDir()}
	t.Cleanup(func() {
		if cancel(); d.Agent != nil {
			d.Close()
		}
	})
	return d
}

// Options has the device use its server's clock, and note what it is told.
func (d *Device) Options() ua.Options {
	return ua.Options{
		DeviceName: "device", Clock: d.Server.Now,
		Warn: func(err error) {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.Warnings = append(d.Warnings, err.Error())
		},
		Progress: func(transfer ua.Transfer) {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.Transfers = append(d.Transfers, transfer)
		},
	}
}

// Join enrols a device by a link.
func Join(t *testing.T, server *tatest.Server, link wire.JoinLink) *Device {
	t.Helper()
	d := NewDevice(t, server)
	agent, phrase, err := ua.Join(d.Ctx, d.Dir, link, d.Options())
	d.OK(err)
	if d.Agent = agent; phrase != nil {
		d.Phrase = *phrase
	}
	return d
}

// Another enrols a further device of the same person.
func (d *Device) Another() *Device {
	d.T.Helper()
	other := Join(d.T, d.Server, check.Must(d.AddDevice(d.Ctx))(d.T))
	other.MustSync()
	return other
}

// Recovered enrols one by the phrase alone.
func (d *Device) Recovered() *Device {
	d.T.Helper()
	other := NewDevice(d.T, d.Server)
	other.Agent = check.Must(ua.Recover(other.Ctx, other.Dir, d.Server.Agent().Link(), d.Address().Name(), d.Phrase, other.Options()))(d.T)
	other.MustSync()
	return other
}

// Reopen closes the profile and opens it again.
func (d *Device) Reopen() {
	d.T.Helper()
	d.Close()
	d.Agent = check.Must(ua.Open(d.Dir, d.Options()))(d.T)
}

// KeepRunning has the device keep in step until the test ends.
func (d *Device) KeepRunning() {
	ctx, stop := context.WithCancel(d.Ctx)
	ended := make(chan error)
	changed := d.Changed()
	go func() { ended <- d.Run(ctx) }()
	d.T.Cleanup(func() {
		if stop(); !errors.Is(<-ended, context.Canceled) {
			d.T.Error("the agent stopped by itself")
		}
	})
	<-changed
}

// OK ends the test on an error.
func (d *Device) OK(err error) {
	d.T.Helper()
	check.OK(d.T, err)
}

// MustSync is Sync.
func (d *Device) MustSync() {
	d.T.Helper()
	d.OK(d.Sync(d.Ctx))
}

// Addr returns the user's address as a recipient.
func (d *Device) Addr() string { return string(d.Address()) }

// Used returns the bytes that count against the quota.
func (d *Device) Used() int64 {
	d.T.Helper()
	return check.Must(d.Account(d.Ctx))(d.T).Used
}

// Warned reports whether any warning so far has some text.
func (d *Device) Warned(about string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.ContainsFunc(d.Warnings, func(w string) bool { return strings.Contains(w, about) })
}
