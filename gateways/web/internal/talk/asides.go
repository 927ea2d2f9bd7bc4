package talk

import (
	"context"
	"html/template"
	"net/http"
	"slices"

	"example.org/ums/gateways/web/internal/content"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/marks"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ua"
)

// What may have to wait for a server is no part of a chat's page. The script asks for it.

// maxNamed bounds those who are named as online.
const maxNamed = 100

type presence struct {
	// Person says that the conversation is with one, and Unknown that no server has answered.
	Person, Unknown bool
	Count           int
	Named           []attendee
}

type attendee struct {
	Address, Away, URL string
	// Doubt is the badge of someone who is not verified.
	Doubt template.HTML
}

// Faces returns the few who are shown before the list is opened.
func (p presence) Faces() []attendee { return p.Named[:min(len(p.Named), 3)] }

// Others counts those who are not named.
func (p presence) Others() int { return p.Count - len(p.Named) }

var (
	presenceView = page.NewView[presence](templates, "present.html")
	filesView    = page.NewView[template.HTML](templates, "files.html")
)

func showPresent(v visit) error {
	ctx, stop := context.WithTimeout(v.Context(), patience)
	defer stop()
	present, err := v.Desk.Present(ctx, v.Place)
	p := presence{Person: v.Target == nil, Unknown: err != nil}
	if p.Person { // Whoever only claims their address does not make them online.
		present = slices.DeleteFunc(present, func(a ua.Attendee) bool { return a.Trust != ua.Verified })
	}
	p.Count = len(present)
	for _, a := range present[:min(len(present), maxNamed)] {
		named := attendee{Address: string(a.Address), Away: a.Away, URL: link.Contact(a.Address)}
		if a.Trust != ua.Verified {
			named.Doubt = marks.Trust(a.Address, a.Trust)
		}
		p.Named = append(p.Named, named)
	}
	return presenceView.Send(v.Visit.Visit, http.StatusOK, p)
}

func showFiles(v *user.Visit) error {
	id, err := v.ID("id")
	if err != nil {
		return err
	}
	files, err := content.Files(v, id)
	if err != nil {
		return err
	}
	return filesView.Send(v.Visit, http.StatusOK, files)
}
