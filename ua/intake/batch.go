package intake

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// entry is a message on its way through an importer. Without Mail, it stands for
// an empty folder.
type entry struct {
	Message
	time tism.Time
	held []byte // the message, until it is sealed
	post Post
	item wire.MarkedItem
	// fresh and refused are the server's answer.
	fresh   bool
	refused error
}

func (e *entry) clock() tism.Time { return e.time }

func (e *entry) seal(ctx context.Context, p Porter, mail io.Reader) (err error) {
	summary, filing := tism.Summary{Type: tism.Welcome}, &target.Filing{Flags: e.Flags}
	if e.Mail != nil {
		if summary, mail, err = Summarise(mail, tism.Filed); err != nil {
			return err
		}
	}
	if received := tism.At(e.Received); received > 0 && received.Valid() {
		_, filing.Zone = e.Received.Zone()
		filing.Received, summary.Date = received, cmp.Or(summary.Date, received)
	} else if summary.Date.Valid() {
		filing.Received = summary.Date
	}
	p.Now, e.held, e.post.Box.Filing = e.clock, nil, filing
	e.post.Parcel, err = p.seal(ctx, summary, mail)
	return err
}

// pack makes the entry's item.
func (e *entry) pack(ctx context.Context, p Porter, into *target.Access, folder string) (err error) {
	if e.post.Parcel == nil {
		if err := e.seal(ctx, p, bytes.NewReader(e.held)); err != nil {
			return err
		}
	}
	p.Now, e.post.To, e.post.Box.Filing.Folder = e.clock, into, folder
	e.item, err = p.Item(e.post)
	return err
}

func release(batch []*entry) {
	for _, e := range batch {
		if e.post.Parcel != nil {
			e.post.Parcel.Close()
		}
	}
}

func (im *Importer) enqueue(ctx context.Context, e *entry) error {
	if im.filling, im.size = append(im.filling, e), im.size+len(e.held); e.post.Parcel != nil {
		im.size += int(min(e.post.Parcel.TISM.Size, maxBatch))
	}
	if len(im.filling) < wire.MaxItems && im.size < maxBatch {
		return nil
	}
	return im.flush(ctx)
}

// flush seals the batch that was filling, and starts it on its way once the one
// before has arrived. After an error, nothing is on its way.
func (im *Importer) flush(ctx context.Context) error {
	batch := im.filling
	im.filling, im.size = nil, 0
	absent, unprepared := im.prepare(ctx, batch)
	if err := cmp.Or(im.await(), unprepared); err != nil {
		release(batch)
		return err
	}
	sending := make(chan outcome, 1)
	im.sending = sending
	go func() {
		settled, err := send(ctx, im.porter, absent)
		release(batch)
		sending <- outcome{absent[:settled], err}
	}()
	return nil
}

// prepare packs those of a batch that the server lacks, and returns them.
func (im *Importer) prepare(ctx context.Context, batch []*entry) (absent []*entry, _ error) {
	marks := make([]keys.Hash, len(batch))
	for i, e := range batch {
		marks[i] = e.post.Mark
	}
	present, err := im.marked(ctx, marks)
	if err != nil {
		return nil, err
	}
	var packing errgroup.Group
	packing.SetLimit(runtime.GOMAXPROCS(0))
	for i, e := range batch {
		if present[i] {
			im.count(e)
			continue
		}
		folder, err := im.lastingName(e.Folder)
		if err != nil {
			return nil, cmp.Or(packing.Wait(), err)
		}
		absent = append(absent, e)
		packing.Go(func() error { return e.pack(ctx, im.porter, im.into, folder) })
	}
	return absent, packing.Wait()
}

func (im *Importer) lastingName(folder string) (_ string, err error) {
	if im.lasting[folder] == "" {
		im.lasting[folder], err = im.folder(folder)
	}
	return im.lasting[folder], err
}

// outcome has the entries of a batch that the server answered for, and why it
// did not for the rest.
type outcome struct {
	settled []*entry
	err     error
}

// send returns how many of a batch were settled.
func send(ctx context.Context, p Porter, batch []*entry) (settled int, _ error) {
	for most := len(batch); settled < len(batch); {
		some := wire.Fit(batch[settled:], func(e *entry) int64 { return e.item.Item.Weight() })
		some = some[:min(len(some), most)]
		var posts []Post
		var admission wire.Admission
		for _, e := range some {
			posts, admission.Items = append(posts, e.post), append(admission.Items, e.item)
		}
		admitted, err := p.admit(ctx, posts, admission)
		switch {
		case errors.Is(err, wire.TooLarge) && len(some) > 1:
			most = 1 // It is all or none, so find out which is at fault.
			continue
		case errors.Is(err, wire.TooLarge):
			some[0].refused = err
		case err != nil:
			return settled, err
		}
		for i, fresh := range admitted.New {
			some[i].fresh = fresh
		}
		settled += len(some)
	}
	return settled, nil
}

// await counts the batch that is on its way, once it has arrived.
func (im *Importer) await() error {
	if im.sending == nil {
		return nil
	}
	sent := <-im.sending
	im.sending = nil
	for _, e := range sent.settled {
		im.count(e)
	}
	return sent.err
}

func (im *Importer) count(e *entry) {
	switch {
	case e.refused != nil:
		im.Fail(e.Name, e.refused)
	case e.Mail == nil:
	case e.fresh:
		im.totals.Imported++
	default:
		im.totals.Present++
	}
}
