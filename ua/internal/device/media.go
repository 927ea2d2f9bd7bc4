package device

import (
	"context"
	"io"
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/letter"
)

// CheckMedia refuses a message that lacks the media type which the target of a
// recipient asks for. No server can see a media type, so senders apply the rule.
func (d *Device) CheckMedia(ctx context.Context, m replica.Sealed, wanted map[outbox.Recipient]string) error {
	for r, media := range wanted {
		if carried, err := d.carries(ctx, m, media); err != nil {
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

func (d *Device) carries(ctx context.Context, m replica.Sealed, media string) (carried bool, _ error) {
	fits := func(mediaType string) bool { return strings.HasPrefix(strings.ToLower(mediaType)+"/", media+"/") }
	opened, err := m.TISM.Open(m.Key)
	if err != nil {
		return false, err
	}
	if opened.Type != tism.Mail {
		return fits("text/plain"), nil
	}
	err = letter.Read(opened.Body(d.Chunks(ctx, m.ID, m.TISM)), letter.Visitor{
		Text:       func(io.Reader) error { carried = carried || fits("text/plain"); return nil },
		Attachment: func(_, mediaType string, _ io.Reader) error { carried = carried || fits(mediaType); return nil },
	})
	return carried, err
}
