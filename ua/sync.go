package ua

import (
	"context"
	"sync"

	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/search"
	"example.org/ums/ua/internal/uplink"
)

// ErrOffline marks a failure to reach the user's own target agent.
var ErrOffline = uplink.ErrOffline

// Stale is the warning that targets may be out of date. A sync gives one for each home.
type Stale = device.Stale

// Phase is what is being done with a large body.
type Phase = device.Phase

// The phases.
const (
	Sealing     Phase = device.Sealing
	Uploading   Phase = device.Uploading
	Downloading Phase = device.Downloading
	Copying     Phase = device.Copying
	// Indexing is a search's reading of new mail. It counts messages.
	Indexing Phase = search.Indexing
)

// Transfer is the progress of one Phase: Done bytes of Total, which is zero while
// it is not known. Ended is set on the last report, whatever the result.
type Transfer = device.Transfer

// Sync catches up with the target agent, and hands it whatever this device has
// for it. What was received stays, even if a later step fails.
func (a *Agent) Sync(ctx context.Context) error { return a.device.Sync(ctx) }

// Flush hands the target agent whatever this device has for it. What the agent
// cannot take yet stays in the outbox, with the reason.
func (a *Agent) Flush(ctx context.Context) error { return a.device.Flush(ctx) }

// Run keeps the agent in step with its server until ctx ends or the server
// refuses the device. It warns of outages and outlasts them. When idle, it indexes.
// Meanwhile the user is [Agent.Present].
func (a *Agent) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var indexing sync.WaitGroup
	indexing.Go(func() { search.KeepIndexed(ctx, a.device) })
	defer indexing.Wait()
	defer stop()
	_, leave := a.attend(ctx)
	defer leave()
	return a.device.Run(ctx)
}

// Online reports whether [Agent.Run] runs, and did not find the server out of reach
// when it last tried. [Agent.Changed] tells of each try.
func (a *Agent) Online() bool { return a.device.Online() }

// Refresh has [Agent.Run] exchange changes with the server now, both ways. It waits
// for that two seconds at most, and not at all while the server is out of reach.
func (a *Agent) Refresh(ctx context.Context) { a.device.Refresh(ctx) }

// Changed returns a channel that is closed when any folder may next have
// changed. Take it before looking. Changes made by other processes and devices
// show only while [Agent.Run] runs.
func (a *Agent) Changed() <-chan struct{} { return a.device.Changed() }
