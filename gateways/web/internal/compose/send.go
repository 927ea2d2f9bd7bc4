package compose

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"example.org/ums/gateways/web/internal/compose/drafts"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

func (v visit) send(key drafts.Key) error {
	end, err := v.drafts.Finish(v.Context(), key, func(d drafts.Draft) (drafts.End, error) {
		mail, err := v.ready(d)
		if err == nil {
			err = v.drafts.SetLeaving(key, true)
		}
		if err != nil {
			return drafts.End{}, err
		}
		sent, err := v.post(mail, d.Origin)
		if err == nil && sent.ReachedNobody() && sent.Err() != nil {
			err = sent.Deliveries[0].Reason
		}
		if err != nil {
			return drafts.End{}, errors.Join(fmt.Errorf("nothing was sent: %w", err), v.drafts.SetLeaving(key, false))
		}
		return drafts.End{Sent: true, Next: v.after(d.Origin, sent.ID), Note: whereabouts(sent)}, nil
	})
	if err != nil {
		return err
	}
	return v.Done(end.Next, end.Note)
}

// ready returns the mail for a draft, if that is what the form has shown.
func (v visit) ready(d drafts.Draft) (ua.Draft, error) {
	mail, recipients, err := v.recipients(d.Fields)
	listed := v.R.Form["file"]
	switch {
	case err != nil:
		return mail, err
	case d.Leaving:
		doubt := page.Refusef(http.StatusConflict, "the server stopped while this was being sent; look in Sent, and if it is not there press Send again")
		return mail, cmp.Or(v.drafts.SetLeaving(d.Key, false), doubt)
	case d.Fields != v.fields():
		return mail, page.Refusef(http.StatusConflict, "nothing was sent: the draft has just been changed; press Send again")
	case len(listed) != len(d.Files) || slices.ContainsFunc(d.Files, func(f drafts.File) bool { return !slices.Contains(listed, string(f.Key)) }):
		return mail, page.Refusef(http.StatusConflict, "nothing was sent: the files are not those that this page listed; look at them, and press Send again")
	case len(recipients) == 0:
		return mail, errors.New("say whom it is for")
	}
	mail.Subject, mail.Attachments = strings.TrimSpace(d.Fields.Subject), v.drafts.Attachments(d)
	if strings.TrimSpace(d.Fields.Text) != "" {
		mail.Text = strings.NewReader(d.Fields.Text)
	}
	return mail, v.hold(recipients)
}

func (v visit) post(mail ua.Draft, origin drafts.Origin) (ua.Outgoing, error) {
	if origin.Forwards != (tism.ID{}) {
		usual, err := v.forwardSubject(origin.Forwards)
		if err != nil {
			return ua.Outgoing{}, fmt.Errorf("the message to pass on is no longer here: %w", err)
		}
		if mail.Subject == usual {
			mail.Subject = "" // With nothing added, the message itself goes, under its author's signature.
		}
		return v.Desk.Forward(v.Context(), origin.Forwards, mail)
	}
	sent, err := v.Desk.SendInThread(v.Context(), mail, letter.Header{InReplyTo: origin.InReplyTo, References: origin.References})
	if err == nil && sent.Status() != wire.Failed && origin.Answers != (tism.ID{}) {
		// It has gone in any case, and the original may have been deleted.
		_ = errors.Join(v.Desk.SetFlag(ua.Answered, true, origin.Answers), v.Desk.SetFlag(ua.Seen, true, origin.Answers))
	}
	return sent, err
}

// after returns where the user goes once a message is sent.
func (v visit) after(origin drafts.Origin, sent tism.ID) string {
	if back := v.cameFrom(); back != "" {
		return back
	}
	for _, id := range []tism.ID{origin.Answers, sent} {
		if thread := v.about(id); thread != nil {
			return thread.URL
		}
	}
	return link.Home
}

// whereabouts says how far a message has come.
func whereabouts(sent ua.Outgoing) string {
	worst := sent.Status()
	at := slices.IndexFunc(sent.Deliveries, func(d ua.Delivery) bool { return d.Status == worst })
	switch {
	case worst == wire.Failed:
		return fmt.Sprintf("Sent, but not to %s. %s", sent.Deliveries[at].To, page.Explain(sent.Deliveries[at].Reason))
	case worst == wire.Local && sent.Deliveries[at].Reason != nil:
		return fmt.Sprintf("It is waiting on this device for %s, and leaves when it can. %s", sent.Deliveries[at].To, page.Explain(sent.Deliveries[at].Reason))
	case worst == wire.Local:
		return "It is waiting on this device, and leaves when it can."
	case worst == wire.Queued:
		return "Sent. Your server has it, and is delivering it."
	}
	return "Sent and delivered."
}
