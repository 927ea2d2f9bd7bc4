// Package marks says of a message whether its author is verified, and whether it
// travelled sealed. It says nothing that the device does not know.
package marks

import (
	"html/template"

	"example.org/ums/keys"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// Marks is what is known of one message.
type Marks struct{ post desk.Post }

// Of returns the marks of a post. In is the shared target that has it, or nil.
func Of(p desk.Post, _ *ua.Target) Marks { return Marks{p} }

// Full draws badges, for the head of a message.
func (m Marks) Full() template.HTML { return Trust(m.post.From, m.post.Trust) }

// Brief draws icons, for a row or a line.
func (m Marks) Brief() template.HTML { return m.Full() }

// Trust draws the badge of a member or a contact.
func Trust(_ keys.Address, trust ua.Trust) template.HTML {
	return template.HTML(`<span class="badge">` + template.HTMLEscapeString(string(trust)) + `</span>`)
}
