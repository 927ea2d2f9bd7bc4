package mail

import (
	"html/template"
	"net/http"
	"slices"
	"strings"

	"example.org/ums/gateways/web/internal/content"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

// maxNamed bounds those whom one line of a header lists.
const maxNamed = 100

// inside is what a message shows once it is unfolded.
type inside struct {
	Header []headerLine
	// Claims has those whom its header names as its author, and who did not sign it.
	Claims []string
	Signer string
	Body   template.HTML
	// Invitation is set if it has an invite, and Alerted if it tells of a post.
	Invitation, Alerted string
	// Trouble says why there is only a Preview.
	Trouble, Preview string
}

type headerLine struct {
	Name string
	Who  []string
	More int
}

var insideView = page.NewView[*inside](templates, "inside.html")

// showInside answers the script, as a message is unfolded.
func showInside(v *user.Visit) error {
	id, err := v.ID("id")
	if err != nil {
		return err
	}
	rows, err := v.Desk.Describe(id)
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return page.Refusef(http.StatusNotFound, "that message is no longer here")
	}
	in := openInside(v, rows[0])
	if in.Trouble == "" {
		if err := markRead(v, id); err != nil {
			return err
		}
	}
	return insideView.Send(v.Visit, http.StatusOK, in)
}

func openInside(v *user.Visit, r ua.Row) *inside {
	p := v.Desk.Filed(r)
	opened, err := content.Open(v, r.ID)
	if err != nil {
		return &inside{Trouble: page.Explain(err), Preview: page.Shown(p.Text)}
	}
	in := &inside{Body: opened.Body, Signer: string(r.From)}
	if r.Size <= tism.MaxSmall { // Of a larger one, which may not be here, the start will do.
		if whole, err := v.Desk.Letter(v.Context(), p); err == nil {
			p = whole.Post
		}
	}
	if p.HasInvite() && !p.Own {
		in.Invitation = link.Invitation(r.ID)
	}
	switch {
	case opened.Envelope == nil, r.Origin == tism.Note:
	case isAlert(p):
		in.Alerted = alerted(v, opened.Envelope.MessageID)
	default:
		in.head(r, opened.Envelope)
	}
	return in
}

// alerted returns the page of the post that an alert is about, if the user has it.
func alerted(v *user.Visit, messageID string) string {
	id, _ := ua.AlertedPost(messageID)
	switch post, err := v.Desk.Find(id); {
	case err != nil:
		return ""
	case post.Shared:
		return link.TalkAt(post.In, id)
	}
	return link.Message(id)
}

func (in *inside) head(r ua.Row, e *letter.Envelope) {
	from := members(e.From)
	for _, claimed := range from[:min(len(from), maxNamed)] {
		if r.Trust != ua.Unsigned && r.Type == tism.Mail && !r.MayBeFrom(claimed.Address) {
			in.Claims = append(in.Claims, claimed.String())
		}
	}
	// The row has the address. A name is only ever a claim, and so is kept from the marks.
	if r.Trust == ua.Unsigned && slices.ContainsFunc(from, func(m letter.Mailbox) bool { return m.Name != "" }) || r.As != "" {
		in.add("From", spell(from))
	}
	to, cc := members(e.To), members(e.Cc)
	if r.Type != tism.Mail {
		in.add("To", r.To) // Plain text has no header of its own.
		return
	}
	in.add("To", spell(to))
	in.add("Cc", spell(cc))
	named := map[string]bool{}
	for _, m := range slices.Concat(to, cc) {
		named[strings.ToLower(m.Address)] = true
	}
	// A name without an @ is that of a room or a group, which a header spells otherwise.
	in.add("Bcc", slices.DeleteFunc(slices.Clone(r.To), func(who string) bool { return named[strings.ToLower(who)] || !strings.Contains(who, "@") }))
	if r.Trust == ua.Unsigned {
		in.add("Reply to", spell(members(e.ReplyTo)))
	}
}

func (in *inside) add(name string, who []string) {
	if shown := min(len(who), maxNamed); shown > 0 {
		in.Header = append(in.Header, headerLine{name, who[:shown], len(who) - shown})
	}
}

func members(groups []letter.Group) (all []letter.Mailbox) {
	for _, g := range groups {
		all = append(all, g.Members...)
	}
	return all
}

func spell(mailboxes []letter.Mailbox) (all []string) {
	for _, m := range mailboxes {
		all = append(all, m.String())
	}
	return all
}
