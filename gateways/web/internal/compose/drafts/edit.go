package drafts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"example.org/ums/internal/durable"
	"example.org/ums/tism"
)

// Stamp names an edit: the page that has made it, and how many that had made by then.
type Stamp struct {
	Tab   Key
	Count int
}

func (s Stamp) String() string { return fmt.Sprintf("%s-%d", s.Tab, s.Count) }

// Edit is all of a draft's fields, as one page has them.
type Edit struct {
	Key    Key
	Fields Fields
	Stamp  Stamp
	// Base spells the stamp that the draft had when the page was drawn.
	Base string
}

// Parting is why an edit has become a draft of its own.
type Parting int

// The reasons. Together says that it has not.
const (
	Together Parting = iota
	ChangedElsewhere
	SentAlready
)

// Resolve returns the key under which a page's edits are kept.
func (a Account) Resolve(key, tab Key) Key {
	branch := KeyOf(string(key), string(tab))
	if _, err := a.Get(branch); err == nil {
		return branch
	}
	return key
}

// Save keeps an edit, or fails with [ErrNone]. It overwrites only text that the page has
// seen. Otherwise the edit becomes a draft of its own, where the page's later ones go too.
// An edit that has been overtaken, or that repeats the last, changes nothing.
func (a Account) Save(e Edit) (Draft, Parting, error) {
	if err := e.Fields.check(); err != nil {
		return Draft{}, Together, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	branch := KeyOf(string(e.Key), string(e.Stamp.Tab))
	d, err := a.read(branch)
	if errors.Is(err, ErrNone) {
		d, err = a.read(e.Key)
	}
	if err != nil {
		return d, Together, err
	}
	own, same, over := d.Stamp.Tab == e.Stamp.Tab, d.Fields == e.Fields, a.ending[d.Key]
	if d.End != nil {
		same, over = d.End.Fields == e.Fields.sum() && (own || d.End.Sent), true
	}
	switch {
	case own && e.Stamp.Count < d.Stamp.Count, same && (over || e.Stamp == d.Stamp || !own && e.Stamp.Count == 0):
		return d, Together, nil
	case !over && (own || same || d.Stamp.String() == e.Base):
		d.Fields, d.Stamp, d.Saved = e.Fields, e.Stamp, time.Now()
		return d, Together, a.write(d)
	}
	why := ChangedElsewhere
	if d.Leaving || d.End != nil && d.End.Sent {
		why = SentAlready
	}
	parted, err := a.part(d, e)
	return parted, why, err
}

// part begins the draft for an edit that cannot be made to another.
func (a Account) part(from Draft, e Edit) (Draft, error) {
	d := Draft{Key: KeyOf(string(from.Key), string(e.Stamp.Tab)), Fields: e.Fields, Origin: from.Origin, Files: from.Files, Stamp: e.Stamp, Saved: time.Now()}
	if _, err := a.read(d.Key); err == nil { // The page has parted twice, and heard of neither.
		d.Key = NewKey()
	}
	if err := errors.Join(a.makeRoom(1, d.Size(), from.Key), durable.MkdirAll(a.path(d.Key, ""))); err != nil {
		return d, err
	}
	for _, f := range d.Files {
		if err := os.Link(a.path(from.Key, string(f.Key)), a.path(d.Key, string(f.Key))); err != nil && !errors.Is(err, os.ErrExist) {
			return d, err
		}
	}
	return d, a.write(d)
}

// Begin gives a key its working copy, unless it has one.
func (a Account) Begin(d Draft) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, err := a.read(d.Key); !errors.Is(err, ErrNone) {
		return err
	}
	if err := a.makeRoom(1, 0, d.Key); err != nil {
		return err
	}
	d.Saved = time.Now()
	return a.write(d)
}

// Finish ends a draft, once. Unless the function fails, the draft is taken out of the Drafts
// folder, and all that is kept is what the function returns: that is the answer to any repeat.
// The draft cannot change meanwhile.
func (a Account) Finish(ctx context.Context, key Key, finish func(Draft) (End, error)) (End, error) {
	release, err := a.occupy(ctx, key, true)
	if err != nil {
		return End{}, err
	}
	defer release()
	d, err := a.Get(key)
	if err != nil {
		return End{}, err
	} else if d.End != nil {
		return *d.End, nil
	}
	end, err := finish(d)
	if err != nil {
		return end, err
	}
	end.Fields = d.Fields.sum()
	a.mu.Lock()
	err = a.write(Draft{Key: key, Origin: d.Origin, Stamp: d.Stamp, End: &end})
	if err == nil {
		err = os.RemoveAll(a.path(key, ""))
		a.forgetEnded()
	}
	a.mu.Unlock()
	if err = errors.Join(err, a.Unfile(d.Copies...)); err != nil && end.Sent {
		end.Note += " Its draft could not be removed; discard that."
		return end, nil // A failure would have it sent again.
	}
	return end, err
}

// SetLeaving records that a draft is about to be sent, or is known not to have been.
func (a Account) SetLeaving(key Key, leaving bool) error {
	_, err := a.change(key, func(d *Draft) error { d.Leaving = leaving; return nil })
	return err
}

// Current returns its message in the Drafts folder, or zero if it has had none.
func (d Draft) Current() tism.ID {
	if len(d.Copies) == 0 {
		return tism.ID{}
	}
	return d.Copies[len(d.Copies)-1]
}
