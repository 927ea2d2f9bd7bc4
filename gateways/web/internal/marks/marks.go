// Package marks says of a message whether its author is verified, and whether it
// travelled sealed. It says nothing that the device does not know.
package marks

import (
	"embed"
	"html/template"
	"slices"

	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/keys"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

//go:embed *.html
var templates embed.FS

var (
	fullView  = page.NewView[[]mark](templates, "full.html", "badge.html")
	briefView = page.NewView[[]mark](templates, "brief.html", "badge.html")
	trustView = page.NewView[mark](templates, "trust.html", "badge.html")
)

// tone is the class of a badge.
type tone string

const (
	good    tone = "good"
	neutral tone = ""
	warn    tone = "warn"
	bad     tone = "bad"
)

// mark is one fact. Its Word is never a stranger's text.
type mark struct {
	Icon, Word string
	Tone       tone
	// Who begins the sentence Why, if that is about someone.
	Who keys.Address
	Why string
	// Remedy is the page on which the user can settle the matter.
	Remedy string
	// Loud has it spelt out even in a row.
	Loud bool
}

// Marks is what is known of one message.
type Marks struct{ all []mark }

// Of returns the marks of a post. In is the shared target that has it, or nil.
func Of(p desk.Post, in *ua.Target) Marks {
	all := []mark{author(p), passage(p, in), passer(p)}
	return Marks{slices.DeleteFunc(all, func(m mark) bool { return m == mark{} })}
}

// Full draws badges that open to say what they mean. It is a block, with links in it.
func (m Marks) Full() template.HTML { return sure(fullView.Draw(m.all)) }

// Brief draws icons for a row or a line, and words for what is wrong. It has no link.
func (m Marks) Brief() template.HTML { return sure(briefView.Draw(m.all)) }

// Trust draws the badge of a member or a contact. That of a changed key is a link.
func Trust(address keys.Address, trust ua.Trust) template.HTML {
	return sure(trustView.Draw(signer(address, trust)))
}

// sure takes what a template has drawn. Ours fail for no data.
func sure(drawn template.HTML, err error) template.HTML {
	if err != nil {
		panic(err)
	}
	return drawn
}
