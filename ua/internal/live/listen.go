package live

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
)

// retryEvery is the pause after a failure to listen.
const retryEvery = time.Second

// Post is an unstored post whose signatures hold.
type Post struct {
	target.Post
	ID   tism.ID
	Size int64
	Text string
	// AuthorTrust and SenderTrust are never [people.Forged].
	AuthorTrust, SenderTrust people.Trust
}

// Listen calls ready once a target's home knows of this listener, and then each
// for every post, until ctx ends or one of them fails. It warns of outages, and
// what is posted during one is missed. If the device syncs meanwhile, it goes on
// in the successor of a target that is rotated.
func Listen(ctx context.Context, d *device.Device, t replica.Held, ready func() error, each func(Post) error) error {
	for l := (listener{device: d, ready: ready, each: each}); ; {
		if head, _ := device.Peek(d, func(s device.Tx) replica.Held { head, _ := s.Head(t.ID); return head }); head.Access != nil {
			t = head
		}
		// A new seat has nothing that waited for the one before.
		l.seat, l.after, l.renewed = newSeat(t), 0, time.Time{}
		trouble, err := l.stay(ctx)
		switch {
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case l.ready != nil && (errors.Is(trouble, wire.Denied) || errors.Is(trouble, wire.Closed)):
			return fmt.Errorf("listening to %q: %w", t.Title.Name, trouble)
		}
		d.Warn(fmt.Errorf("missing what is said in %q: %w", t.Title.Name, trouble))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retryEvery):
		}
	}
}

type listener struct {
	device *device.Device
	ready  func() error // nil once called
	each   func(Post) error

	seat    seat
	after   uint64
	renewed time.Time
}

// stay listens at one seat. Trouble is the servers', and err the caller's.
func (l *listener) stay(ctx context.Context) (trouble, err error) {
	defer func() {
		ctx, cancel := parting(ctx)
		defer cancel()
		_ = l.seat.attend(ctx, l.device, wire.Attendance{}) // Failing that, it lapses.
	}()
	for err == nil {
		// Sooner than a lease, since a home that has restarted sends nothing until then.
		if time.Since(l.renewed) > renewEvery/3 {
			if trouble = l.seat.attend(ctx, l.device, wire.Attendance{Listen: true}); trouble != nil {
				break
			}
			l.renewed = time.Now()
		}
		if ready := l.ready; ready != nil {
			l.ready, err = nil, ready()
			continue
		}
		var posts []Post
		if posts, trouble = l.next(ctx); trouble != nil {
			break
		}
		for i := 0; i < len(posts) && err == nil; i++ {
			err = l.each(posts[i])
		}
	}
	return trouble, err
}

// next waits a little for posts, and returns those that the user should see.
func (l *listener) next(ctx context.Context) ([]Post, error) {
	in := l.seat.in
	heard, err := wire.Listen.Call(ctx, l.device.Home, wire.ListenRequest{Target: in.ID, Session: l.seat.session, After: l.after})
	if err != nil {
		return nil, err
	}
	if heard.Next > l.after+uint64(len(heard.Items)) {
		l.device.Warn(fmt.Errorf("this device fell behind, and missed some of what was said in %q", in.Title.Name))
	}
	l.after = heard.Next
	return l.open(ctx, heard.Items)
}

func (l *listener) open(ctx context.Context, items []target.Item) (shown []Post, _ error) {
	var posts []Post
	var signers []keys.Certificate
	for _, item := range items {
		opened, err := l.seat.in.Open(item)
		if err != nil {
			continue
		}
		if text, err := textOf(item.TISM, opened.Opened); err == nil {
			posts = append(posts, Post{Post: opened, ID: item.Entry.Pointer.TISM, Size: item.TISM.Size, Text: text})
			signers = append(signers, opened.Author, opened.Sender)
		}
	}
	if len(posts) == 0 {
		return nil, nil
	}
	judged, err := l.device.Judge(ctx, signers)
	for _, p := range posts {
		if p.AuthorTrust, p.SenderTrust = judged[p.Author], judged[p.Sender]; p.AuthorTrust != "" && p.SenderTrust != "" {
			shown = append(shown, p)
		}
	}
	return shown, err
}
