package migrate

import (
	"fmt"
	"sync/atomic"

	"github.com/mattn/go-runewidth"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"example.org/ums/cmd/internal/cli"
)

// Watcher shows how an import or export goes: with a bar for the folder in hand
// on a terminal, and with a line for each thing that is left out. It is for one goroutine.
type Watcher struct {
	shell  *cli.Shell
	drawn  bool
	screen *mpb.Progress
	bar    *mpb.Bar
	folder atomic.Pointer[string] // read by the screen's goroutine
}

// Watch returns a watcher. End it before printing anything else.
func Watch(shell *cli.Shell) *Watcher {
	return &Watcher{shell: shell, drawn: cli.IsTerminal(shell.Err)}
}

// Progress moves the bar.
func (w *Watcher) Progress(folder string, done, total int64) {
	if !w.drawn {
		return
	}
	if w.folder.Store(&folder); w.bar == nil {
		const width = 24
		name := func(decor.Statistics) string {
			return runewidth.FillRight(runewidth.Truncate(cli.Line(*w.folder.Load()), width, "…"), width)
		}
		w.screen = mpb.New(mpb.WithOutput(w.shell.Err), mpb.WithWidth(40))
		w.bar = w.screen.AddBar(0, mpb.PrependDecorators(decor.Any(name)), mpb.AppendDecorators(decor.Percentage()))
	}
	w.bar.SetTotal(total, false)
	w.bar.SetCurrent(done)
}

// End takes the bar away, until there is more progress.
func (w *Watcher) End() {
	if w.bar != nil {
		w.bar.Abort(true)
		w.screen.Wait()
		w.bar = nil
	}
}

// Note prints a line.
func (w *Watcher) Note(text string) {
	w.End()
	w.shell.Notef("%s: %s", w.shell.Name, text)
}

// Failed names what is left out.
func (w *Watcher) Failed(name string, why error) { w.Note(fmt.Sprintf("%s failed: %v", name, why)) }
