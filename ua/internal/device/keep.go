package device

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/uplink"
)

// keeping is a post to the user's own target.
type keeping struct {
	message replica.Sealed
	box     target.Box
	item    target.Item
}

// Keep posts a message to the user's own target and files it, calling then in
// that transaction. The agent has it first, since it may have no room; if the
// agent is out of reach, the message waits in the outbox.
//
// A second try after a failure files the message of the first, which the agent may have.
func (d *Device) Keep(ctx context.Context, message replica.Sealed, filing *target.Filing, then func(Tx, tism.ID) error) error {
	box := target.Box{Filing: filing}
	item, err := d.Self.Post(d.Self.Own, message, box)
	if err != nil {
		return err
	}
	fresh := keeping{message, box, item}
	if first, ok := d.doubts.take(fresh); ok && !d.refiled(first) {
		confirmed, err := d.submitOwn(ctx, first.item)
		if !untaken(err) {
			d.Warn(d.Bodies.Remove(message.ID))
			return d.file(first, confirmed, err, then)
		}
	}
	var confirmed wire.Cursor
	if item.TISM.Size > tism.MaxSmall {
		err = d.upload(ctx, item.TISM)
	}
	if err == nil {
		confirmed, err = d.submitOwn(ctx, item)
	}
	if errors.Is(err, uplink.ErrOffline) {
		return d.doubts.after(fresh, d.Update(func(s Tx) error {
			s.KeepOwn(message, box, item)
			return then(s, message.ID)
		}))
	}
	if err = d.file(fresh, confirmed, err, then); err != nil || d.hosted() && message.TISM.Large() {
		d.Warn(d.Bodies.Remove(message.ID))
	}
	return err
}

func (d *Device) submitOwn(ctx context.Context, item target.Item) (wire.Cursor, error) {
	submitted, err := wire.Submit.Call(ctx, d.Home, []wire.Post{{Item: item, Home: d.Self.Domain()}})
	return submitted.Witness, err
}

// file follows the agent's answer to a post.
func (d *Device) file(k keeping, confirmed wire.Cursor, err error, then func(Tx, tism.ID) error) error {
	if err == nil {
		err = d.Update(func(s Tx) error {
			s.Witness(confirmed)
			s.FileOwn(k.message, k.box, k.item)
			return then(s, k.message.ID)
		})
	}
	return d.doubts.after(k, err)
}

// refiled reports whether a post has come back from the agent, and has since been moved or deleted.
func (d *Device) refiled(k keeping) bool {
	moved, _ := Peek(d, func(s Tx) bool {
		m, err := s.Message(k.message.ID)
		return s.Entered(k.item.Entry.Header) && (err != nil || m.Copies[0].Folder != shelf.FolderID(k.box.Filing.Folder))
	})
	return moved
}

// doubts has the latest posts for which Keep has failed. They are in memory only, since
// the cause may be this very disk.
type doubts struct {
	mu  sync.Mutex // guards all
	all []doubt
}

type doubt struct {
	keeping
	content keys.Hash
}

// How many are remembered, and for how long.
const (
	maxDoubts = 16
	doubtFor  = time.Hour
)

// content is the same for each try at filing the same bytes in the same way.
func (k keeping) content() (keys.Hash, error) {
	opened, err := k.message.TISM.Open(k.message.Key)
	return keys.Sum("filing", opened.BodyHash[:], codec.Encode(k.box.Filing)), err
}

// after remembers a post if it has met a failure, which it returns.
func (d *doubts) after(k keeping, failure error) error {
	if failure == nil {
		return nil
	}
	if content, err := k.content(); err == nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.all = append(d.all, doubt{k, content}); len(d.all) > maxDoubts {
			d.all = slices.Delete(d.all, 0, 1)
		}
	}
	return failure
}

// take returns and forgets the post of which one is a second try.
func (d *doubts) take(again keeping) (keeping, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := again.message.ID.Time()
	if d.all = slices.DeleteFunc(d.all, func(old doubt) bool { return now.Sub(old.message.ID.Time()) > doubtFor }); len(d.all) == 0 {
		return keeping{}, false
	}
	content, err := again.content()
	at := slices.IndexFunc(d.all, func(old doubt) bool { return old.content == content })
	if err != nil || at < 0 {
		return keeping{}, false
	}
	first := d.all[at].keeping
	d.all = slices.Delete(d.all, at, at+1)
	return first, true
}
