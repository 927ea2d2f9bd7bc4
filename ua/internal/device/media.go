package device

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/uplink"
	"example.org/ums/ua/letter"
)

// CheckMedia refuses a message that lacks the media type which the target of a
// recipient asks for. No server can see a media type, so senders apply the rule,
// and readers do again.
func (d *Device) CheckMedia(ctx context.Context, m replica.Sealed, wanted map[outbox.Recipient]string) error {
	for r, media := range wanted {
		opened, err := m.TISM.Open(m.Key)
		if err != nil {
			return err
		}
		if carried, err := carries(opened.Type, m.TISM.BodyAt(m.Key, d.Chunks(ctx, m.ID, m.TISM)), media); err != nil {
			return err
		} else if !carried {
			return wire.Invalid.Errorf("%q takes only messages that carry %s; attach such a file, with -a", r.Label, media)
		}
	}
	return nil
}

// MediaWanted returns the recipients that take only one media type, each with that.
func (d *Device) MediaWanted(to []outbox.Recipient) (map[outbox.Recipient]string, error) {
	return Peek(d, func(s Tx) map[outbox.Recipient]string {
		wanted := map[outbox.Recipient]string{}
		for _, r := range to {
			if r.Mailbox != "" {
				continue
			}
			t, held := s.Held(r.Invite.Target)
			if way, known := s.WayTo(r); !held && known {
				charter, _ := s.Charter(way.ID)
				t.Title, _ = way.OpenTitle(charter.Policy.Title) // One without a title asks for nothing.
			}
			if media := t.Title.Carries(); media != "" {
				wanted[r] = media
			}
		}
		return wanted
	})
}

// errCarried ends the reading of a message that has what is looked for.
var errCarried = errors.New("found")

// carries reads a body as far as the first part of a media type.
func carries(kind tism.Type, body io.Reader, media string) (bool, error) {
	look := func(mediaType string) error {
		if strings.HasPrefix(strings.ToLower(mediaType)+"/", media+"/") {
			return errCarried
		}
		return nil
	}
	if kind != tism.Mail {
		return look("text/plain") != nil, nil
	}
	err := letter.Read(body, letter.Visitor{
		Text:       func(io.Reader) error { return look("text/plain") },
		Attachment: func(_, mediaType string, _ io.Reader) error { return look(mediaType) },
	})
	if errors.Is(err, errCarried) {
		return true, nil
	}
	return false, err
}

// fitOf tells whether a post is what its target is for, if that takes no fetching.
func fitOf(o opening) shelf.Fit {
	media, t := o.In.Title.Carries(), o.Item.TISM
	switch {
	case media == "":
		return shelf.Fits
	case t.Large() && o.post.Type == tism.Mail:
		return shelf.MayFit
	}
	if carried, _ := carries(o.post.Type, t.BodyAt(o.post.Key, nil), media); carried {
		return shelf.Fits
	}
	return shelf.Misfit
}

// vetMedia does the same for large posts. One whose body is left with its poster
// waits until it has been read, and one that cannot be fetched until the next sync.
func (d *Device) vetMedia(ctx context.Context) error {
	all, err := Peek(d, Tx.Unvetted)
	away := map[target.ID]bool{}
	for _, u := range all {
		if away[u.Target] || u.LeftWithPoster && !d.Bodies.Has(u.Message.ID) {
			continue
		}
		carried, err := carries(tism.Mail, u.TISM.BodyAt(u.Message.Key, d.Chunks(ctx, u.Message.ID, u.TISM)), u.Media)
		if errors.Is(err, uplink.ErrOffline) || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		} else if err != nil {
			d.Warn(fmt.Errorf("cannot tell whether %.10s carries %s: %w", u.Message.ID, u.Media, err))
			if away[u.Target] = errors.Is(err, wire.Unavailable); away[u.Target] {
				continue
			}
		}
		// What cannot be read at all is not known to be a misfit, and stays.
		if err := d.Apply(func(s Tx) { s.Vetted(u, carried || err != nil) }); err != nil {
			return err
		}
	}
	return err
}
