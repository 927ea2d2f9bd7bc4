package mail

import (
	"cmp"
	"html/template"
	"slices"
	"strings"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/marks"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

const noSubject = "(no subject)"

// row is a line of a list: a thread, a conversation, or a hit.
type row struct {
	// Key tells it from the others, and stays the same as it grows.
	Key, URL string
	// Icon, if set, takes the place of Who's initial.
	Icon string
	// Name is that of a place, which Who has last written in.
	Name             string
	Who              who
	Marks            template.HTML
	Subject, Preview string
	// Where names the place of a hit.
	Where         string
	When          *page.Moment
	Count, Unread int
	Starred       bool
	Delivery      delivery
	// IDs are what ticking it selects, and Request is set if its sender waits to be accepted.
	IDs     string
	Request *request

	at cursor
}

// who is a post's author or, with To, its recipients.
type who struct {
	To   bool
	Text string
	// Own is the address behind "You".
	Own keys.Address
}

// Face returns what its avatar is made of.
func (w who) Face() string { return cmp.Or(string(w.Own), w.Text) }

func author(p desk.Post) who {
	switch name := string(p.From.Name()); {
	case p.Own:
		return who{Text: "You", Own: p.Sender()}
	case isAlert(p):
		return who{Text: "Your watch " + name}
	case p.Origin == tism.Note && p.Via == "":
		return who{Text: "Someone anonymous"}
	case p.From != "" && p.From.Check() != nil: // A header can claim anything, even one of the above.
		return who{Text: "“" + string(p.From) + "”"}
	}
	return who{Text: cmp.Or(string(p.From), "(no sender)")}
}

// isAlert reports whether a watch of the user's own wrote a post. Other mail can claim its address.
func isAlert(p desk.Post) bool { return p.Trust == ua.Verified && ua.IsWatch(string(p.From)) }

// lister makes the rows of one page.
type lister struct {
	*user.Visit
	targets []ua.Target
}

func newLister(v *user.Visit) (lister, error) {
	targets, err := v.Desk.Targets()
	return lister{v, targets}, err
}

// target returns the one with a name, or nil.
func (l lister) target(name string) *ua.Target {
	if at := slices.IndexFunc(l.targets, func(t ua.Target) bool { return t.Name == name }); at >= 0 {
		return &l.targets[at]
	}
	return nil
}

func (l lister) marks(p desk.Post) marks.Marks { return marks.Of(p, l.target(p.In)) }

// place returns the title and icon of a folder, which may be a target's.
func (l lister) place(name ua.Folder) (title, icon string) {
	if t := l.target(string(name)); t != nil {
		return t.Name, user.KindIcon(t.Kind)
	}
	return user.FolderTitle(name)
}

// post returns the row of one message, which leads to its thread.
func (l lister) post(p desk.Post) row {
	r := row{
		Key: p.ID.String(), URL: link.With(link.Message(p.ID), "back", l.Here()), Who: author(p), Marks: l.marks(p).Brief(),
		Subject: p.Subject, Preview: preview(p), When: new(l.Moment(p.Time)), Delivery: deliveryOf(p), at: cursorAt(p.Time, p.ID),
	}
	if p.Unread {
		r.Unread = 1
	}
	// Only in the user's own folders may a header say that mail is from them.
	if len(p.To) > 0 && (p.Own || p.Via == "" && (p.Folder == ua.Sent || p.Folder == ua.Drafts)) {
		r.Who = who{To: true, Text: strings.Join(p.To, ", ")}
	}
	if r.Subject == "" && r.Preview == "" {
		r.Subject = noSubject
	}
	switch {
	case p.Folder == ua.Drafts:
		r.URL, r.Icon, r.Marks, r.Unread = link.Draft(p.ID), "draft", "", 0
		if !r.Who.To {
			r.Who = who{Text: "No recipient yet"}
		}
	case isAlert(p):
		r.Icon, r.Preview = "bell", strings.SplitN(p.Text, "\n", 2)[0]
	case p.Origin == tism.Note:
		r.Icon = "ask"
	}
	return r
}

// strand returns the row of a thread, or of some chat.
func (l lister) strand(s ua.Strand) row {
	r := l.post(l.Desk.Filed(s.Row))
	if r.Count, r.Starred = len(s.Messages), s.Starred; s.Folder != ua.Drafts {
		r.Unread = s.Unread
	}
	if r.Count > 0 {
		r.Key = s.Messages[0].String()
	}
	if s.Chat && s.In != "" {
		r.URL = link.Talk(s.In)
	}
	return r
}

// preview returns the start of a post's text, short of what it quotes.
func preview(p desk.Post) string {
	const length = 200
	var words []string
	for line := range strings.Lines(page.Shown(p.Text)) {
		if len(words) > 0 && (strings.HasPrefix(line, ">") || strings.TrimSpace(line) == "--" || strings.HasSuffix(strings.TrimSpace(line), " wrote:")) || len(words) > length {
			break
		}
		words = append(words, strings.Fields(line)...)
	}
	text := []rune(cmp.Or(strings.Join(words, " "), strings.Join(p.Attachments, ", ")))
	return string(text[:min(len(text), length)])
}

// delivery is what has yet to arrive of a message that the user sent.
type delivery struct {
	Failed, Waiting []hitch
	Arrived         bool
	// Cancel is where a POST stops what is waiting.
	Cancel string
}

// hitch is a recipient who does not have a message.
type hitch struct{ To, Why string }

func deliveryOf(p desk.Post) (d delivery) {
	for _, each := range p.Sent.Deliveries {
		h := hitch{To: each.To}
		if each.Reason != nil {
			h.Why = page.Explain(each.Reason)
		}
		if each.Status == wire.Failed {
			d.Failed = append(d.Failed, h)
		} else if !each.Status.Settled() {
			d.Waiting, d.Cancel = append(d.Waiting, h), link.Message(p.ID)+"/cancel"
		}
	}
	d.Arrived = len(p.Sent.Deliveries) > 0 && len(d.Failed)+len(d.Waiting) == 0
	return d
}
