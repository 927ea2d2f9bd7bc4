package compose

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.org/ums/gateways/web/internal/compose/drafts"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/ua"
)

// patience is how long recipients are looked for, before they count as out of reach.
const patience = 30 * time.Second

// routes has the recipients of a draft, by their way. The form says which it has shown.
type routes map[string][]route

type route struct {
	To string
	// Shown is the form's word for having shown it, or for the user's consent if it is undecided.
	Shown   string
	Agreed  bool
	Reason  string
	Contact string
}

// shown is what the form must have before a message takes a route. One that is undecided may
// turn out to be ordinary mail.
func shown(r ua.Route) string {
	if r.Way == ua.Undecided {
		r.Way = ua.Ordinary
	}
	return string(r.Way) + " " + r.To
}

var plainWords = strings.NewReplacer(
	"an address, an invite, or one of your targets", "an address, nor one of your rooms or groups",
	" unless you run `ums ", "; `ums ", // Only the advice is left out, and not the cause.
)

// reason returns that of a route in a user's words, with the recipient's name in it.
func reason(r ua.Route) error {
	text := plainWords.Replace(r.Reason.Error())
	if first, _, _ := strings.Cut(text, "; "); r.Way == ua.Wrong && !strings.Contains(first, r.To) {
		text = r.To + ": " + text
	}
	return errors.New(text)
}

func (v visit) hasShown(r ua.Route) bool { return slices.Contains(v.R.Form["shown"], shown(r)) }

// recipients returns a draft to send that has nothing else yet, and all of them in one list.
func (v visit) recipients(f drafts.Fields) (d ua.Draft, all []string, err error) {
	for list, typed := range map[*[]string]string{&d.To: f.To, &d.Cc: f.Cc, &d.Bcc: f.Bcc} {
		if *list, err = v.Desk.Typed(typed[:min(len(typed), drafts.MaxLine)]); err != nil {
			return d, nil, err
		}
	}
	return d, slices.Concat(d.To, d.Cc, d.Bcc), nil
}

func (v visit) lookUp(f drafts.Fields) (routes, error) {
	_, recipients, err := v.recipients(f)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithTimeout(v.Context(), patience)
	defer stop()
	found, err := v.Desk.Routes(ctx, recipients)
	all := routes{}
	for _, r := range found {
		line := route{To: r.To, Shown: shown(r), Agreed: v.hasShown(r)}
		if r.Reason != nil {
			line.Reason = page.Explain(reason(r))
		}
		if r.Whose != "" {
			line.Contact = link.Contact(r.Whose)
		}
		if way := string(r.Way); !slices.Contains(all[way], line) {
			all[way] = append(all[way], line)
		}
	}
	return all, err
}

var routesView = page.NewView[routes](templates, "routes.html")

func (v visit) showRoutes() error {
	all, err := v.lookUp(v.fields())
	if err != nil {
		return err
	}
	return routesView.Send(v.Visit.Visit, http.StatusOK, all)
}

// hold fails unless each recipient will get the message no less sealed than the form has shown.
// Without scripts it must have shown them all, which makes a step before the send. The form
// then shows the routes anew, with their reasons, so a refusal says only what to do.
func (v visit) hold(recipients []string) error {
	ctx, stop := context.WithTimeout(v.Context(), patience)
	defer stop()
	found, err := v.Desk.FixRoutes(ctx, recipients)
	if err != nil {
		return err
	}
	for _, r := range found {
		switch r.Way {
		case ua.Changed:
			return page.Refusef(http.StatusConflict, "nothing was sent: review the key of %s first", r.Whose)
		case ua.Wrong:
			return page.Refusef(http.StatusUnprocessableEntity, "nothing was sent: correct or remove the recipient %s", r.To)
		}
	}
	for _, r := range found {
		switch {
		case v.hasShown(r), r.Way == ua.Sealed && v.Scripted():
		case r.Way == ua.Undecided:
			return page.Refusef(http.StatusConflict, "nothing was sent: try later, or tick the box to send it to %s either way", r.To)
		case len(v.R.Form["shown"]) == 0 && !v.Scripted():
			return page.Refusef(http.StatusOK, "not sent yet: see how each recipient will get it, and press Send again")
		case r.Way == ua.Sealed:
			return page.Refusef(http.StatusOK, "not sent yet: see how %s will get it, and press Send again", r.To)
		default:
			return page.Refusef(http.StatusConflict, "not sent yet: what goes to %s would not stay sealed; press Send again if that is all right", r.To)
		}
	}
	return nil
}
