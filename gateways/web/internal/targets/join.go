package targets

import (
	"cmp"
	"context"
	"errors"
	"html/template"
	"slices"
	"strings"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/marks"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// openList has the names of the organisation's open targets, but for those that the user is in.
type openList struct {
	page.Leaf[string]
	Trouble string
}

func listOpen(v *user.Visit) openList {
	if v.Refreshing() {
		return openList{} // It is not live.
	}
	ctx, stop := glance(v)
	defer stop()
	names, unlisted := v.Desk.OpenNames(ctx)
	targets, err := v.Desk.Targets()
	names = slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(targets, func(t ua.Target) bool {
			return strings.EqualFold(t.Name, name) && t.OwnedBy.Domain() == v.Desk.Address().Domain() && !subject{Target: t}.Private()
		})
	})
	return openList{page.LeafOf(v.Visit, "open", names), missing(cmp.Or(unlisted, err))}
}

type joinPage struct {
	// Name is that of an open target, which a link may suggest.
	Name string
	Open openList
}

var joinView = page.NewView[joinPage](templates, "join.html", "parts.html")

func showJoin(v *user.Visit) error {
	if v.Field("message") != "" {
		return showInvitation(v)
	}
	return joinView.Show(v.Visit, page.Head{Title: "Join a room or group"}, joinPage{v.Field("name"), listOpen(v)})
}

type invitationPage struct {
	desk.Post
	Marks    template.HTML
	Message  string
	Verified bool
	Invite   target.Invite
	// To is nil unless its home has described it, and Trouble says why.
	To      *subject
	Trouble string
	// Joined says that the user is in it, and Taken that they use its name for something else.
	Joined, Taken bool
}

var invitationView = page.NewView[invitationPage](templates, "invitation.html", "parts.html")

func showInvitation(v *user.Visit) error {
	id, err := v.ID("message")
	if err != nil {
		return err
	}
	post, err := v.Desk.Find(id)
	if err != nil {
		return err
	}
	p := invitationPage{Post: post, Marks: marks.Of(post, nil).Full(), Message: link.Message(id), Verified: post.Trust == ua.Verified}
	if !v.Refreshing() { // Nothing here is live.
		if p.Invite, err = findInvite(v); err != nil {
			return err
		}
		if err := p.preview(v); err != nil {
			return err
		}
	}
	return invitationView.Show(v.Visit, page.Head{Title: "Invitation"}, p)
}

func (p *invitationPage) preview(v *user.Visit) error {
	if !v.Deliberate() {
		return nil // Its home would learn that the invite has arrived.
	}
	ctx, stop := glance(v)
	defer stop()
	t, joined, err := v.Desk.Preview(ctx, p.Invite)
	if p.Trouble = missing(err); err != nil {
		return nil
	}
	folders, err := v.Desk.Folders()
	p.To, p.Joined = &subject{Target: t, Ref: t.Name}, joined
	p.Taken = !joined && slices.ContainsFunc(folders, func(f ua.FolderInfo) bool { return strings.EqualFold(string(f.Name), t.Name) })
	return err
}

// findInvite returns that in the message which the form names, or else in its text.
func findInvite(v *user.Visit) (target.Invite, error) {
	ctx, stop := patiently(v)
	defer stop()
	if v.Field("message") == "" {
		if v.Field("invite") == "" {
			return target.Invite{}, errors.New("paste an invite, or give a name such as garden@example.org")
		}
		return v.Desk.FindInvite(ctx, v.Field("invite"))
	}
	id, err := v.ID("message")
	if err != nil {
		return target.Invite{}, err
	}
	return v.Desk.InviteIn(ctx, id)
}

func join(v *user.Visit) error {
	invite, err := findInvite(v)
	if errors.Is(err, context.DeadlineExceeded) {
		return wire.Unavailable.Errorf("its server did not answer in time; try again later")
	} else if err != nil {
		return err
	}
	t, err := v.Desk.Accept(v.Context(), invite, v.Field("as"))
	if errors.Is(err, wire.Exists) {
		return explainClash(v, invite)
	} else if err != nil {
		return err
	}
	s := subject{Target: t, Ref: t.Name}
	note := "You have joined, and may " + t.Rights.String() + "."
	if facts := (desk.Listing{Target: &t}).Facts(); !s.Private() || t.MailingList != "" {
		note = "You have joined. Mind: " + strings.Join(facts, "; ") + "."
	}
	return v.Done(cmp.Or(s.Reading(), s.Page()), note)
}

// explainClash says why an invite cannot be accepted under the name that was chosen.
func explainClash(v *user.Visit, invite target.Invite) error {
	switch t, joined, err := v.Desk.Preview(v.Context(), invite); {
	case err != nil:
		return err
	case joined:
		return wire.Exists.Errorf("you are in it already, and call it %q; leave the name empty", t.Name)
	default:
		return nameTaken(cmp.Or(v.Field("as"), t.Name))
	}
}
