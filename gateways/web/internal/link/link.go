// Package link spells the addresses by which one part of the web interface leads to
// another. A name goes in the query, since it may be any text, even "..".
package link

import (
	"net/url"

	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// The pages that take no argument.
const (
	Home     = "/"
	Login    = "/login"
	Search   = "/search"
	Folders  = "/folders"
	Compose  = "/compose"
	New      = "/new"
	Join     = "/join"
	Contacts = "/contacts"
	Find     = "/find"
	Ask      = "/ask"
	Watches  = "/watches"
	Settings = "/settings"
)

// With adds a query to a path. Its arguments are names and values in turn, and it
// leaves out those whose value is empty.
func With(path string, query ...string) string {
	values := url.Values{}
	for i := 0; i+1 < len(query); i += 2 {
		if query[i+1] != "" {
			values.Set(query[i], query[i+1])
		}
	}
	return (&url.URL{Path: path, RawQuery: values.Encode()}).String()
}

// Folder lists a folder.
func Folder(name ua.Folder) string { return With("/folder", "name", string(name)) }

// Talk shows the conversation in a shared target, or with a person.
func Talk(name string) string { return With("/talk", "name", name) }

// TalkAt shows a conversation around one of its posts.
func TalkAt(name string, post tism.ID) string {
	return With("/talk", "name", name, "at", post.String()) + "#m-" + post.String()
}

// Place is [Folder] or [Talk].
func Place(p desk.Place) string {
	if p.Kind == desk.Folder {
		return Folder(ua.Folder(p.Name))
	}
	return Talk(p.Name)
}

// About shows a target's terms and members.
func About(name string) string { return With("/about", "name", name) }

// Message shows a message, in its thread.
func Message(id tism.ID) string { return "/message/" + id.String() }

// Invitation shows the invite in a message, and offers to accept it.
func Invitation(id tism.ID) string { return With(Join, "message", id.String()) }

// Contact shows what is known of someone's key.
func Contact(address keys.Address) string { return With("/contact", "address", string(address)) }

// WriteTo begins a mail to an address or a target.
func WriteTo(recipient string) string { return With(Compose, "to", recipient) }

// Reply begins the answer to a message.
func Reply(to desk.Original) string {
	if to.All {
		return With(Compose, "all", to.ID.String())
	}
	return With(Compose, "reply", to.ID.String(), "in", to.In)
}

// Forward begins a mail that passes a message on.
func Forward(id tism.ID) string { return With(Compose, "forward", id.String()) }

// Draft goes on with a message in the folder of drafts.
func Draft(id tism.ID) string { return With(Compose, "draft", id.String()) }
