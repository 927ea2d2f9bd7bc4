// Package content shows what is inside a message, and serves its parts.
package content

import (
	"html/template"

	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/tism"
	"example.org/ums/ua/letter"
)

// Add adds the pages.
func Add(*user.Site) {}

// Letter is a message, as its page shows it.
type Letter struct {
	Envelope *letter.Envelope
	// Body is the text, and then the files.
	Body template.HTML
}

// Open draws a message.
func Open(v *user.Visit, id tism.ID) (Letter, error) {
	heading, err := v.Desk.Heading(v.Context(), id)
	if err != nil {
		return Letter{}, err
	}
	post, err := v.Desk.Find(id)
	if err != nil {
		return Letter{}, err
	}
	whole, err := v.Desk.Letter(v.Context(), post)
	if err != nil {
		return Letter{}, err
	}
	files, err := Files(v, id)
	return Letter{heading.Envelope, `<div class="prose">` + page.Prose(whole.WithoutInvite()) + `</div>` + files}, err
}

// Files draws the files of a message alone.
func Files(v *user.Visit, id tism.ID) (drawn template.HTML, _ error) {
	post, err := v.Desk.Find(id)
	if err != nil {
		return "", err
	}
	whole, err := v.Desk.Letter(v.Context(), post)
	for _, name := range whole.Attachments {
		drawn += template.HTML(`<p><bdi>` + template.HTMLEscapeString(name) + `</bdi></p>`)
	}
	return drawn, err
}
