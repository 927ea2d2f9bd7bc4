package targets

import (
	"cmp"
	"context"
	"fmt"
	"html/template"

	"example.org/ums/gateways/atom"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/marks"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
	"example.org/ums/ua/kiosk"
)

type aboutPage struct {
	subject
	ua.Succession
	Ends *page.Moment
	// OpenName is what others join it by, if the user owns it.
	OpenName string
	// WebPage and Feed are empty unless it is on the web.
	WebPage, Feed, WebTrouble string
	Grants                    []grant
	Members                   page.Leaf[member]
	PresenceTrouble           string
}

type member struct {
	desk.Member
	Self bool
}

func (m member) Badge() template.HTML { return marks.Trust(m.Address, m.Trust) }
func (m member) Page() string         { return link.Contact(m.Address) }

// Seated reports whether they are on the roster, and not just online.
func (m member) Seated() bool { return m.Rights != target.Rights{} }

// MayInherit reports whether the owner can hand over to them.
func (m member) MayInherit() bool { return m.Rights.Read && m.Trust == ua.Verified }

var aboutView = page.NewView[aboutPage](templates, "about.html", "parts.html")

func showAbout(v *user.Visit, s subject) (err error) {
	p := aboutPage{subject: s, Grants: s.grants()}
	if p.Succession, err = v.Desk.Succession(s.Ref); err != nil {
		return err
	}
	if s.Expires != 0 {
		p.Ends = new(v.Moment(s.Expires.Std()))
	}
	if s.Owner && s.Open() && !s.Private() {
		p.OpenName = s.Name
		if s.terms().Audience == target.Anyone {
			p.OpenName += "@" + string(v.Desk.Address().Domain())
		}
	}
	ctx, stop := glance(v)
	defer stop()
	if !v.Refreshing() && s.Open() && kiosk.Shows(s.Kind, s.terms().Audience, s.Usual, s.Lifetime) {
		site, name, err := v.Desk.Site(ctx, s.Ref)
		if p.WebTrouble = missing(err); err == nil && site != "" {
			at := atom.At(site, name)
			p.WebPage, p.Feed = at.Home, at.Feed
		}
	}
	p.listMembers(ctx, v)
	return aboutView.Show(v.Visit, s.head("About"), p)
}

func (p *aboutPage) listMembers(ctx context.Context, v *user.Visit) {
	who, err := v.Desk.Who(ctx, desk.Place{Kind: desk.Shared, Name: p.Ref})
	// Who gives the roster even if nobody will say who is online.
	if p.Rights.Read && p.Open() && (p.Kind == target.Room || p.Kind == target.Live) {
		if !v.Desk.Online() {
			err = ua.ErrOffline
		}
		p.PresenceTrouble = missing(err)
	}
	all := make([]member, len(who))
	for i, m := range who {
		all[i] = member{m, m.Address == v.Desk.Address() && m.Trust == ua.Verified}
	}
	p.Members = page.LeafOf(v.Visit, "members", all)
}

func leave(v *user.Visit, s subject) error {
	kept, err := v.Desk.Leave(v.Context(), s.Ref)
	if err != nil {
		return err
	}
	return shared(v, link.Home, fmt.Sprintf("You have left the %s.%s", s.Sort().Noun, keeping(kept)))
}

func keeping(kept int) string {
	if kept == 0 {
		return ""
	}
	return " You keep " + page.Count(kept, "message") + " that you had moved to other folders."
}

func takeOver(v *user.Visit, s subject) error {
	if err := v.Desk.TakeOver(v.Context(), s.Ref); err != nil {
		return err
	}
	return v.Done(s.Page(), "Accepted. It is yours once "+cmp.Or(string(s.OwnedBy), "its owner")+" is next online.")
}
