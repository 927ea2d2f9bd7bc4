// Package reading opens the messages that a device has filed, and fetches their
// bodies as needed.
package reading

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/ctxio"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/letter"
)

// Kept returns a message of which the user still has a copy.
func Kept(s device.Tx, id tism.ID) (shelf.Message, error) {
	m, err := s.Message(id)
	if err != nil || m.Gone() {
		return shelf.Message{}, cmp.Or(err, shelf.NoSuchMessage(id.String()))
	}
	return m, nil
}

// Sealed returns a message's TISM and key.
func Sealed(d *device.Device, id tism.ID) (replica.Sealed, error) {
	return device.ViewFull(d, func(s device.Tx) (replica.Sealed, error) {
		m, err := LookUp(s, id)
		if err != nil {
			return replica.Sealed{}, err
		}
		if m.Unreadable {
			return replica.Sealed{}, fmt.Errorf("%.10s cannot be read: %s", id, m.Head.Preview)
		}
		return replica.Sealed{ID: id, TISM: m.TISM, Key: m.Key, Summary: m.Head.Summary, PassedOn: true}, nil
	})
}

// Body returns the exact bytes of a body, and first fetches all of a large one.
func Body(ctx context.Context, d *device.Device, id tism.ID) (io.Reader, error) {
	sealed, err := Sealed(d, id)
	if err != nil {
		return nil, err
	}
	opened, err := sealed.TISM.Open(sealed.Key)
	if err != nil {
		return nil, err
	}
	if err := d.Fetch(ctx, id, sealed.TISM); err != nil {
		return nil, err
	}
	return opened.Body(d.Chunks(ctx, id, sealed.TISM)), nil
}

// Stored is a message with its TISM, which is nil if it is unreadable.
type Stored struct {
	shelf.Message
	TISM *tism.TISM
}

// LookUp returns a message with its TISM.
func LookUp(s device.Tx, id tism.ID) (m Stored, err error) {
	if m.Message, err = s.Message(id); err == nil && !m.Unreadable {
		m.TISM, err = s.FindTISM(id)
	}
	return m, err
}

// Find is LookUp in a transaction of its own.
func Find(d *device.Device, id tism.ID) (Stored, error) {
	return device.ViewFull(d, func(s device.Tx) (Stored, error) { return LookUp(s, id) })
}

// BodyAt returns the body, of which the chunks that are read are fetched.
func (m Stored) BodyAt(ctx context.Context, d *device.Device) *io.SectionReader {
	if m.Unreadable {
		return present.Text(m.Head.Preview)
	}
	return m.TISM.BodyAt(m.Key, d.Chunks(ctx, m.ID, m.TISM))
}

// Mail returns the message as [present.Message.Mail] does, on a board or on none.
func (m Stored) Mail(ctx context.Context, d *device.Device, on *present.Board) (*io.SectionReader, error) {
	return m.Presented(on).Mail(m.BodyAt(ctx, d))
}

// Mail finds a message, and returns [Stored.Mail].
func Mail(ctx context.Context, d *device.Device, id tism.ID, on *present.Board) (*io.SectionReader, error) {
	m, err := Find(d, id)
	if err != nil {
		return nil, err
	}
	return m.Mail(ctx, d, on)
}

// Heading returns the outline of the header of [Stored.Mail].
func (m Stored) Heading(ctx context.Context, d *device.Device, on *present.Board) (*letter.Part, error) {
	return headingOf(m.Presented(on), m.BodyAt(ctx, d))
}

func headingOf(m present.Message, body *io.SectionReader) (*letter.Part, error) {
	header, err := m.Header(body)
	if err != nil {
		return nil, err
	}
	return letter.Outline(header)
}

// Sketched returns the outline that the head of a large message tells, or nil. It reads
// nothing of the body.
func Sketched(m present.Message, body *io.SectionReader) (*letter.Part, error) {
	if !m.HeaderInHead() {
		return nil, nil
	}
	heading, err := headingOf(m, body)
	if err != nil {
		return nil, err
	}
	return m.Outline(heading), nil
}

// Parts returns the outline of [Stored.Mail], as its body bears it out. That of a large
// message on no board is asked of indexed, which may not have to read it.
func (m Stored) Parts(ctx context.Context, d *device.Device, on *present.Board, indexed func(context.Context, tism.ID) (*letter.Part, error)) (*letter.Part, error) {
	shown, body := m.Presented(on), m.BodyAt(ctx, d)
	mail, err := shown.Mail(body)
	if err != nil {
		return nil, err
	}
	if m.Size <= tism.MaxSmall {
		return letter.Outline(mail)
	}
	heading, err := headingOf(shown, body)
	if err != nil {
		return nil, err
	}
	found, err := indexed(ctx, m.ID)
	if err != nil {
		return nil, err
	}
	// Where a faulty header ends can depend on which of its fields are set aside.
	if found.Rehead(heading); found.End != mail.Size() || !found.DescribedAs(heading) {
		if found, err = letter.Outline(ctxio.Reader(ctx, mail)); err != nil {
			return nil, err
		}
	}
	return found, shown.Confirm(heading, found)
}

// Letter is Body as RFC 5322: it gives plain text a header.
func Letter(ctx context.Context, d *device.Device, id tism.ID) (io.Reader, error) {
	m, err := device.ViewFull(d, func(s device.Tx) (shelf.Message, error) { return Kept(s, id) })
	if err != nil {
		return nil, err
	}
	body, err := Body(ctx, d, id)
	if err != nil || m.Head.Type == tism.Mail {
		return body, err
	}
	return Mail(ctx, d, id, nil)
}

// Read shows that to a visitor.
func Read(ctx context.Context, d *device.Device, id tism.ID, visitor letter.Visitor) error {
	body, err := Letter(ctx, d, id)
	if err != nil {
		return err
	}
	return letter.Read(body, visitor)
}
