package main

import (
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ua"
)

// progress returns what draws a bar for each large transfer, on a terminal.
// A command makes one transfer at a time, and the agent reports on it in turn.
func (c *client) progress() func(ua.Transfer) {
	const worthShowing = 4 << 20
	if !cli.IsTerminal(c.Err) {
		return nil
	}
	var screen *mpb.Progress
	var bar *mpb.Bar
	return func(t ua.Transfer) {
		if bar == nil && !t.Ended && max(t.Done, t.Total) >= worthShowing {
			screen = mpb.New(mpb.WithOutput(c.Err), mpb.WithWidth(40))
			bar = newBar(screen, t)
		}
		if bar == nil {
			return
		}
		if bar.SetCurrent(t.Done); t.Ended {
			bar.Abort(true)
			screen.Wait()
			bar = nil
		}
	}
}

func newBar(screen *mpb.Progress, t ua.Transfer) *mpb.Bar {
	name := mpb.PrependDecorators(decor.Name(string(t.Phase), decor.WCSyncSpaceR))
	if t.Total == 0 {
		return screen.New(0, mpb.NopStyle(), name, mpb.AppendDecorators(decor.CurrentKibiByte("% .0f")))
	}
	return screen.AddBar(t.Total, name, mpb.AppendDecorators(decor.CountersKibiByte("% .0f of % .0f")), mpb.BarRemoveOnComplete())
}
