package targets

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

// listed is [owned], for what only a mailing list has.
func listed(handle func(*user.Visit, subject) error) func(*user.Visit, subject) error {
	return owned(func(v *user.Visit, s subject) error {
		if s.MailingList == "" {
			return wire.NotFound.Errorf("%q is not a mailing list", s.Name)
		}
		return handle(v, s)
	})
}

type listPage struct {
	subject
	Held        page.Leaf[held]
	Subscribers page.Leaf[wire.Subscriber]
	Trouble     string
}

type held struct {
	ua.HeldMail
	Came page.Moment
	Page string
}

func describeHeld(v *user.Visit, s subject, h ua.HeldMail) held {
	return held{h, v.Moment(h.ID.Time().Std()), link.With(heldPath, "name", s.Ref, "id", h.ID.String())}
}

var listView = page.NewView[listPage](templates, "list.html", "parts.html")

func showList(v *user.Visit, s subject) error {
	p := listPage{subject: s}
	if !v.Refreshing() { // Nothing here is live.
		p.Trouble = missing(p.fill(v))
	}
	return listView.Show(v.Visit, s.head("Mailing list"), p)
}

func (p *listPage) fill(v *user.Visit) error {
	ctx, stop := patiently(v)
	defer stop()
	mail, err := v.Desk.HeldMail(ctx, p.MailingList)
	if err != nil {
		return err
	}
	var all []held
	for _, h := range mail {
		all = append(all, describeHeld(v, p.subject, h))
	}
	subscribers, err := v.Desk.Subscribers(ctx, p.MailingList)
	waiting := func(s wire.Subscriber) bool { return s.State == wire.Unapproved }
	others := slices.DeleteFunc(slices.Clone(subscribers), waiting)
	subscribers = append(slices.DeleteFunc(subscribers, func(s wire.Subscriber) bool { return !waiting(s) }), others...)
	p.Held, p.Subscribers = page.LeafOf(v.Visit, "held", all), page.LeafOf(v.Visit, "subscribers", subscribers)
	return err
}

func findHeld(ctx context.Context, v *user.Visit, s subject) (ua.HeldMail, error) {
	id, err := v.ID("id")
	if err != nil {
		return ua.HeldMail{}, err
	}
	all, err := v.Desk.HeldMail(ctx, s.MailingList)
	at := slices.IndexFunc(all, func(h ua.HeldMail) bool { return h.ID == id })
	if at < 0 {
		return ua.HeldMail{}, cmp.Or[error](err, wire.NotFound.Errorf("that message is no longer held"))
	}
	return all[at], nil
}

type heldPage struct {
	subject
	Mail  held
	Text  string
	Files []string
	// Cut says that it has more text or more files.
	Cut bool
}

var heldView = page.NewView[heldPage](templates, "held.html", "parts.html")

func showHeld(v *user.Visit, s subject) error {
	s.here = listPath
	p := heldPage{subject: s}
	if !v.Refreshing() { // Nothing here is live.
		if err := p.read(v); err != nil {
			return err
		}
	}
	return heldView.Show(v.Visit, s.head("Held mail"), p)
}

func (p *heldPage) read(v *user.Visit) error {
	const maxText, maxFiles = 256 << 10, 100
	ctx, stop := patiently(v)
	defer stop()
	h, err := findHeld(ctx, v, p.subject)
	if err != nil {
		return err
	}
	var text strings.Builder
	err = letter.Read(v.Desk.ReadHeld(ctx, h), letter.Visitor{
		Text: func(piece io.Reader) error {
			_, err := io.Copy(&text, io.LimitReader(io.MultiReader(piece, strings.NewReader("\n")), int64(maxText-text.Len())))
			return err
		},
		Attachment: func(name, _ string, _ io.Reader) error {
			if p.Cut = len(p.Files) == maxFiles; !p.Cut {
				p.Files = append(p.Files, name)
			}
			return nil
		},
	})
	p.Mail, p.Text, p.Cut = describeHeld(v, p.subject, h), strings.TrimSpace(strings.ToValidUTF8(text.String(), "")), p.Cut || text.Len() == maxText
	return err
}

func moderate(v *user.Visit, s subject) error {
	note, known := map[string]string{"approve": "Posted it.", "reject": "Deleted it. Its sender is not told."}[v.Field("verdict")]
	if !known {
		return wire.Invalid.Errorf("approve the message, or reject it")
	}
	h, err := findHeld(v.Context(), v, s)
	if err != nil {
		return err
	}
	if err := v.Desk.Moderate(v.Context(), h, v.Field("verdict") == "approve"); err != nil {
		return err
	}
	return v.Done(s.at(listPath), note)
}

func changeSubscriber(v *user.Visit, s subject) error {
	step := v.Desk.AddSubscriber
	if v.Field("remove") != "" {
		step = v.Desk.RemoveSubscriber
	}
	if _, err := wire.ParseSubscriber(v.Field("address")); err != nil {
		return err
	}
	now, err := step(v.Context(), s.MailingList, v.Field("address"))
	if err != nil {
		return err
	}
	outcomes := map[wire.SubscriberState]string{"": " is off the list.", wire.Unconfirmed: " has been asked to confirm.", wire.Subscribed: " is subscribed."}
	return v.Done(s.at(listPath), now.Address+outcomes[now.State])
}
