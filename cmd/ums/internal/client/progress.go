package client

import (
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ua"
)

// progress returns what draws a bar for each large transfer, and for indexing, on
// a terminal. While a bar is up, it passes over other phases.
func (c *Client) progress() func(ua.Transfer) {
	if c.Barred || !cli.IsTerminal(c.Err) {
		return nil
	}
	var (
		mu     sync.Mutex // guards what follows
		screen *mpb.Progress
		bar    *mpb.Bar
		phase  ua.Phase
	)
	return func(t ua.Transfer) {
		mu.Lock()
		defer mu.Unlock()
		if bar == nil && !t.Ended && worthShowing(t) {
			screen = mpb.New(mpb.WithOutput(c.Err), mpb.WithWidth(40))
			bar, phase = newBar(screen, t), t.Phase
		}
		if bar == nil || t.Phase != phase {
			return
		}
		if bar.SetCurrent(t.Done); t.Ended {
			bar.Abort(true)
			screen.Wait()
			bar = nil
		}
	}
}

func worthShowing(t ua.Transfer) bool {
	const bytes, messages = 4 << 20, 1000
	return max(t.Done, t.Total) >= bytes || t.Phase == ua.Indexing && t.Total >= messages
}

func newBar(screen *mpb.Progress, t ua.Transfer) *mpb.Bar {
	name := mpb.PrependDecorators(decor.Name(string(t.Phase), decor.WCSyncSpaceR))
	if t.Phase == ua.Indexing {
		return screen.AddBar(t.Total, name, mpb.AppendDecorators(decor.CountersNoUnit("%d of %d messages")), mpb.BarRemoveOnComplete())
	}
	if t.Total == 0 {
		return screen.New(0, mpb.NopStyle(), name, mpb.AppendDecorators(decor.CurrentKibiByte("% .0f")))
	}
	return screen.AddBar(t.Total, name, mpb.AppendDecorators(decor.CountersKibiByte("% .0f of % .0f")), mpb.BarRemoveOnComplete())
}
