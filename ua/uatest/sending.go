package uatest

import (
	"errors"
	"strings"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// Start sends a message, and returns wherever it has got to.
func (d *Device) Start(subject string, to ...string) ua.Outgoing {
	d.T.Helper()
	return check.Must(d.Send(d.Ctx, ua.Draft{To: to, Subject: subject, Text: strings.NewReader("About " + subject)}))(d.T)
}

// MustAwait waits until a message is settled, one way or the other.
func (d *Device) MustAwait(sent ua.Outgoing, err error) ua.Outgoing {
	d.T.Helper()
	d.OK(err)
	return check.Must(d.Await(d.Ctx, sent))(d.T)
}

// Delivered waits for a message to be delivered.
func (d *Device) Delivered(sent ua.Outgoing, err error) tism.ID {
	d.T.Helper()
	d.OK(d.MustAwait(sent, err).Err())
	return sent.ID
}

// Deliver is Start that waits for the delivery.
func (d *Device) Deliver(subject string, to ...string) tism.ID {
	d.T.Helper()
	return d.Delivered(d.Start(subject, to...), nil)
}

// SubmitText is Submit from the user's own address.
func (d *Device) SubmitText(mail string, to ...string) (ua.Outgoing, error) {
	return d.Submit(d.Ctx, ua.Submission{From: d.Addr(), To: to, Mail: strings.NewReader(mail)})
}

// OutboxShows syncs until the only delivery of a message has a status and reason.
func (d *Device) OutboxShows(id tism.ID, status wire.Status, kind error) {
	d.T.Helper()
	check.Eventually(d.T, "the outbox shows "+string(status), func() bool {
		d.MustSync()
		for each, err := range d.Outbox() {
			if d.OK(err); each.Message == id && each.Status == status && errors.Is(each.Reason, kind) {
				return true
			}
		}
		return false
	})
}

// NewMailbox makes a mailbox, and returns an invite to it.
func (d *Device) NewMailbox(name string, options ua.TargetOptions, rights target.Rights) target.Invite {
	d.T.Helper()
	check.Must(d.NewTarget(target.Mailbox, name, options))(d.T)
	return check.Must(d.Invite(d.Ctx, name, rights))(d.T)
}
