package intake

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/ctxio"
	"example.org/ums/ua/internal/latch"
)

const (
	// maxHeld is the largest message that waits in memory, and so is not even
	// sealed if it turns out to be there already.
	maxHeld = 1 << 20
	// maxBatch is the size at which a batch is full, in bytes.
	maxBatch = 4 << 20
)

// ErrUnreadable marks a message that could not be read, or is too large. The
// import can go on without it.
var ErrUnreadable = errors.New("it cannot be imported")

// Message is mail to import.
type Message struct {
	// Name tells a person where it came from.
	Name   string
	Folder string
	// Flags are spelled as in IMAP.
	Flags []string
	// Received is when it first arrived. If that is not known, its date stands in.
	Received time.Time
	// Key, if set, names it for good at its source. Otherwise its content does.
	Key  string
	Mail io.Reader
	// Size, if it is known, lets a message that is too large be refused unread.
	Size int64
}

// Totals count messages.
type Totals struct {
	Imported int `json:"imported"`
	// Present were there from an earlier import.
	Present int `json:"present"`
	Failed  int `json:"failed"`
}

// Importer files many messages in one target, in the order given. Each post has a
// mark, so no import adds what an earlier one did, on whichever device it ran.
// It is for one goroutine and one run, which ends with [Importer.Finish].
type Importer struct {
	// Failed, if set, hears of each message or file that is left out.
	Failed func(name string, why error)

	porter  Porter
	into    *target.Access
	folder  func(name string) (string, error)
	lasting map[string]string // what folder has said
	marks   marker
	last    tism.Time // the latest time given to a post
	totals  Totals

	// One batch fills, and is then sealed, while the one before is on its way.
	filling []*entry
	size    int
	sending chan outcome
}

// NewImporter starts an import. Folder gives the lasting name of a folder, which
// it makes if need be. It is asked only when there is something new to file.
func NewImporter(p Porter, into *target.Access, folder func(name string) (lasting string, err error)) *Importer {
	return &Importer{porter: p, into: into, folder: folder, lasting: map[string]string{}, marks: newMarker(p.Speaker, into.ID)}
}

// Totals counts the messages that are settled so far.
func (im *Importer) Totals() Totals { return im.totals }

// Fail counts something that is left out.
func (im *Importer) Fail(name string, why error) {
	if im.totals.Failed++; im.Failed != nil {
		im.Failed(name, why)
	}
}

// Add reads a message to its end, and imports it now or later. Any error but
// [ErrUnreadable] ends the import.
func (im *Importer) Add(ctx context.Context, m Message) error {
	source := latch.New(m.Mail)
	e, err := im.read(ctx, m, source)
	switch {
	case errors.Is(err, tism.ErrTooLarge):
		return fmt.Errorf("%w: it is over the %d GiB that a message may be", ErrUnreadable, tism.MaxSize>>30)
	case ctx.Err() == nil && err != nil && errors.Is(err, source.Err()):
		return fmt.Errorf("%w: %w", ErrUnreadable, err)
	case err != nil:
		return err
	}
	return im.enqueue(ctx, e)
}

func (im *Importer) read(ctx context.Context, m Message, source io.Reader) (*entry, error) {
	if m.Size > tism.MaxSize {
		return nil, tism.ErrTooLarge
	}
	start, err := io.ReadAll(io.LimitReader(ctxio.Reader(ctx, source), maxHeld+1))
	if err != nil {
		return nil, err
	}
	e, content := &entry{Message: m, time: im.tick(), held: start}, newFingerprint(start)
	if len(start) > maxHeld {
		if err := e.seal(ctx, im.porter, io.MultiReader(bytes.NewReader(start), io.TeeReader(source, content))); err != nil {
			return nil, err
		}
	}
	if m.Key == "" {
		e.post.Mark = im.marks.byContent(m.Folder, content.Sum())
	} else {
		e.post.Mark = im.marks.byKey(m.Folder, m.Key)
	}
	return e, nil
}

// KeepFolder imports a folder that has no mail.
func (im *Importer) KeepFolder(ctx context.Context, name string) error {
	e := &entry{Message: Message{Name: name, Folder: name}, time: im.tick(), post: Post{Mark: im.marks.ofFolder(name)}}
	return im.enqueue(ctx, e)
}

// Skip says of each key whether its message is in the folder already, and
// counts those that are, so that their source need not fetch them.
func (im *Importer) Skip(ctx context.Context, folder string, messages []string) ([]bool, error) {
	marks := make([]keys.Hash, len(messages))
	for i, key := range messages {
		marks[i] = im.marks.byKey(folder, key)
	}
	present, err := im.marked(ctx, marks)
	for _, there := range present {
		if there {
			im.totals.Present++
		}
	}
	return present, err
}

func (im *Importer) marked(ctx context.Context, marks []keys.Hash) (present []bool, _ error) {
	for some := range slices.Chunk(marks, wire.MaxItems) {
		answer, err := wire.Marked.Call(ctx, im.porter.Caller, wire.MarkedRequest{Target: im.into.ID, Marks: some})
		if err != nil {
			return nil, err
		}
		if len(answer) != len(some) {
			return nil, errMisfit
		}
		present = append(present, answer...)
	}
	return present, nil
}

// tick gives each post a later time than the one before, which keeps their order.
func (im *Importer) tick() tism.Time {
	im.last = max(im.porter.now(), im.last+1)
	return im.last
}

// Finish imports what is still waiting. Call it after a failure too. All that the
// totals count as imported is then on the server's disk.
func (im *Importer) Finish(ctx context.Context) error {
	if err := im.flush(ctx); err != nil {
		return err
	}
	return im.await()
}
