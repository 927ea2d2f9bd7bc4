// Package logbook is the server's log: one line for each event, as text or JSON, in
// which no flood and no error's wording can do harm. Make a [Book] with [New], and hand
// out its [Book.Logger].
//
// An event is known by its message, so that must be a constant, and all that varies
// an attribute. A library that prints sentences gets a logger from [Library].
package logbook

import (
	"context"
	"io"
	"log"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"
)

// maxEvents bounds the kinds of event that are told apart, should a message vary after all.
const maxEvents = 1000

// Book is safe for concurrent use.
type Book struct {
	logger *slog.Logger
	level  slog.LevelVar
	json   atomic.Bool
	errors atomic.Uint64

	mu     sync.Mutex // guards events, and each tally
	events map[string]*tally
}

// tally is what is known of one kind of event.
type tally struct {
	count uint64
	// leftOut counts the lines that have not been written since the last that was.
	leftOut   int
	allowance *rate.Limiter
}

// New returns a book that writes text to out, from the level info up.
func New(out io.Writer) *Book {
	b, options := &Book{events: map[string]*tally{}}, &slog.HandlerOptions{ReplaceAttr: censor}
	b.logger = slog.New(handler{b, slog.NewTextHandler(out, options), slog.NewJSONHandler(out, options)})
	return b
}

// Logger returns the logger that writes in the book.
func (b *Book) Logger() *slog.Logger { return b.logger }

// Set changes what is written from now on, and in which form.
func (b *Book) Set(level slog.Level, json bool) {
	b.level.Set(level)
	b.json.Store(json)
}

// Count returns how often an event above the debug level has happened, written or not.
func (b *Book) Count(message string) uint64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t := b.events[message]; t != nil {
		return t.count
	}
	return 0
}

// Errors is Count for all events of the level error.
func (b *Book) Errors() uint64 { return b.errors.Load() }

// allowance returns how many lines one kind of event may have. An error is mostly a
// state that lasts and is met again and again, while each message deserves its line.
func allowance(level slog.Level) *rate.Limiter {
	switch {
	case level >= slog.LevelError:
		return rate.NewLimiter(0.1, 10)
	case level >= slog.LevelWarn:
		return rate.NewLimiter(10, 1000)
	}
	return rate.NewLimiter(100, 10_000)
}

// admit counts an event, and says whether to write it and how many were left out before it.
func (b *Book) admit(r slog.Record) (write bool, leftOut int) {
	if r.Level >= slog.LevelError {
		b.errors.Add(1)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	event := r.Message
	if b.events[event] == nil && len(b.events) >= maxEvents {
		event = ""
	}
	t := b.events[event]
	if t == nil {
		t = &tally{allowance: allowance(r.Level)}
		b.events[event] = t
	}
	if t.count++; r.Level < b.level.Level() {
		return false, 0
	}
	if !t.allowance.AllowN(r.Time, 1) {
		t.leftOut++
		return false, 0
	}
	leftOut, t.leftOut = t.leftOut, 0
	return true, leftOut
}

type handler struct {
	book       *Book
	text, json slog.Handler
}

// Enabled also takes the events that are only counted.
func (h handler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= min(h.book.level.Level(), slog.LevelInfo)
}

func (h handler) Handle(ctx context.Context, r slog.Record) error {
	if r.Level >= slog.LevelInfo {
		write, leftOut := h.book.admit(r)
		if !write {
			return nil
		}
		if leftOut > 0 {
			r = r.Clone()
			r.AddAttrs(slog.Int("left_out", leftOut))
		}
	}
	if h.book.json.Load() {
		return h.json.Handle(ctx, r)
	}
	return h.text.Handle(ctx, r)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.book, h.text.WithAttrs(attrs), h.json.WithAttrs(attrs)}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.book, h.text.WithGroup(name), h.json.WithGroup(name)}
}

// Library returns a logger for a library with a name. Strangers can make one talk at
// will, so all but a panic is at the debug level.
func Library(to *slog.Logger, name string) *log.Logger { return log.New(library{to, name}, "", 0) }

type library struct {
	to   *slog.Logger
	name string
}

func (l library) Write(line []byte) (int, error) {
	said := strings.TrimSpace(string(line))
	if _, rest, _ := strings.Cut(said, ": "); strings.HasPrefix(rest, "panic") {
		l.to.Error("panic in "+l.name, "said", said)
	} else {
		l.to.Debug(l.name, "said", said)
	}
	return len(line), nil
}
