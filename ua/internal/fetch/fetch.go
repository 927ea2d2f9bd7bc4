// Package fetch gets the file of an answer from the sources that offered it.
//
// All that is known of the file is a stranger's claim, so [File] gives it a name only
// once its hash is right. Until then it is a hidden file, from which a later call goes on.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/quest"
)

// ErrCorrupt says that no source sent content with the hash that the answer gave.
var ErrCorrupt = errors.New("what came does not have the hash that was offered")

// Source returns a piece of a file. It is called from several goroutines.
type Source func(context.Context, quest.Piece) ([]byte, error)

// Job is one file to fetch.
type Job struct {
	Options
	File quest.File
	// Sources each claim to have the file. The first is that of the answer named.
	Sources []Source
	// Progress hears how many bytes are there.
	Progress func(done int64)
}

func (j Job) check() error {
	if j.File.Size < 0 || j.File.Size > quest.MaxFile {
		return wire.TooLarge.Errorf("the answer gives the file %d bytes, and the most is %d GiB", j.File.Size, quest.MaxFile>>30)
	}
	return nil
}

// inFlight is how many pieces are asked for at once.
const inFlight = 6

// download is a job under way.
type download struct {
	Job
	pool *pool
	part *part
	// senders has the source of each piece that came in this run, by offset.
	senders map[int64]*replica
}

// File does a job, and returns the path of the file. It overwrites nothing.
func File(ctx context.Context, job Job) (path string, err error) {
	if err := job.check(); err != nil {
		return "", err
	}
	part, err := openPart(job.Dir, job.File)
	if err != nil {
		return "", err
	}
	defer part.close()
	d := &download{job, newPool(job), part, map[int64]*replica{}}
	if err = d.fill(ctx, part.resumeAt, nil); err == nil {
		err = d.verify(ctx)
	}
	switch {
	case err == nil:
		return part.finish()
	case errors.Is(err, ErrCorrupt) || part.empty():
		return "", errors.Join(fmt.Errorf("%w; nothing was saved", err), part.discard())
	}
	return "", fmt.Errorf("%w; getting the file again will go on from where this stopped", err)
}

// verify returns once the hash is right. It cannot tell which piece is wrong, so each
// source in turn is asked for all that it has not sent: one honest source is enough.
func (d *download) verify(ctx context.Context) error {
	err := d.part.check(ctx)
	if !errors.Is(err, ErrCorrupt) {
		return err
	}
	verdict := err
	for _, r := range d.pool.ranked() {
		if err = d.fill(ctx, 0, r); err == nil {
			err = d.part.check(ctx)
		}
		switch {
		case err == nil || ctx.Err() != nil:
			return err
		case !errors.Is(err, ErrCorrupt) && !errors.Is(err, errGone):
			verdict = err
		}
	}
	return verdict
}

// fill fetches the pieces from an offset on, or just those that one source has not
// sent, from it. It writes them in order, so the length of the part tells how far it got.
func (d *download) fill(ctx context.Context, from int64, only *replica) error {
	wanted := func(yield func(quest.Piece) bool) {
		for piece := range pieces(d.File, from) {
			if (only == nil || d.senders[piece.Offset] != only) && !yield(piece) {
				return
			}
		}
	}
	d.Progress(from)
	return d.pool.inOrder(ctx, wanted, only, func(a arrival) error {
		if _, err := d.part.file.WriteAt(a.data, a.offset); err != nil {
			return err
		}
		d.senders[a.offset] = a.sender
		d.Progress(a.offset + int64(len(a.data)))
		return nil
	})
}

// inOrder fetches pieces, some at a time, and hands over each in its turn.
func (p *pool) inOrder(ctx context.Context, wanted iter.Seq[quest.Piece], only *replica, take func(arrival) error) error {
	ctx, cancel := context.WithCancel(ctx)
	var asked []chan arrival
	defer func() {
		cancel()
		for _, pending := range asked {
			<-pending
		}
	}()
	next := func() error {
		a := <-asked[0]
		if asked = asked[1:]; a.err != nil {
			return a.err
		}
		return take(a)
	}
	for piece := range wanted {
		pending := make(chan arrival, 1)
		go func() { pending <- p.fetch(ctx, piece, only) }()
		if asked = append(asked, pending); len(asked) == inFlight {
			if err := next(); err != nil {
				return err
			}
		}
	}
	for len(asked) > 0 {
		if err := next(); err != nil {
			return err
		}
	}
	return nil
}

func pieces(file quest.File, from int64) iter.Seq[quest.Piece] {
	return func(yield func(quest.Piece) bool) {
		for offset := from; offset < file.Size; offset += quest.MaxPiece {
			if !yield(quest.Piece{SHA256: file.SHA256, Offset: offset, Length: int(min(quest.MaxPiece, file.Size-offset))}) {
				return
			}
		}
	}
}
