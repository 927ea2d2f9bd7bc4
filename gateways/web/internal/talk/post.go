package talk

import (
	"cmp"
	"html/template"
	"strings"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/marks"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/desk"
)

// maxGist bounds the bytes by which a post is named.
const maxGist = 200

// post is what each kind of page shows of one.
type post struct {
	ID, From string
	Own      bool
	Unread   bool
	Marks    template.HTML
	When     page.Moment
	// Gist is its subject, or else its first words.
	Gist string
	// Open leads to the whole message, if one is stored.
	Open string
	// State is how far an own post has come, if that is not all the way, and Why is the reason.
	State, Why string
	Failed     bool
	Undo       undo
}

// undo is the button that takes a post away, and is zero if the user cannot.
type undo struct{ Verb, Question string }

func (v visit) post(p desk.Post) post {
	shown := post{
		ID: p.ID.String(), From: string(p.From), Own: p.Own, Unread: p.Unread, Marks: marks.Of(p, v.Target).Brief(),
		When: v.Moment(p.Time), Gist: gist(p), Failed: p.Status == wire.Failed,
	}
	if !p.Loose || shown.Failed {
		shown.Open = link.Message(p.ID)
	}
	shown.State = states[p.Status]
	if p.Reason != nil && shown.State != "" {
		shown.Why = page.Explain(p.Reason)
	}
	shown.Undo = v.undo(p, shown.Gist)
	return shown
}

var states = map[wire.Status]string{wire.Local: "In the outbox until your server answers.", wire.Queued: "On its way.", wire.Failed: "Not delivered."}

func (v visit) undo(p desk.Post, gist string) undo {
	// Isolated, so that a stranger's words cannot turn the question round.
	quoted := "“\u2068" + strings.Map(unturned, clip(gist, 80)) + "\u2069”"
	undelivered := states[p.Status] != "" && (p.Loose || v.Target == nil && len(p.Attachments) == 0)
	switch {
	case p.Unstored:
	case undelivered && p.Status == wire.Failed:
		return undo{"Delete", "Delete " + quoted + "? It was never delivered, and you will have no copy."}
	case undelivered:
		return undo{"Stop", "Stop " + quoted + " on its way? It will not be delivered."}
	case v.Target == nil:
	case p.Own && (v.Target.Owner || v.Target.Retractable):
		return undo{"Take back", "Take " + quoted + " back? It goes for everyone, and cannot be restored."}
	case v.Target.Owner:
		return undo{"Remove", "Remove " + quoted + " by " + string(p.From) + "? It goes for everyone, and cannot be restored."}
	}
	return undo{}
}

// unturned drops the codes that change the direction of text.
func unturned(r rune) rune {
	if r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069' {
		return -1
	}
	return r
}

func gist(p desk.Post) string {
	text := cmp.Or(strings.TrimSpace(p.Subject), p.Text, strings.Join(p.Attachments, ", "), "(no text)")
	return clip(strings.Join(strings.Fields(page.Shown(clip(text, 5*maxGist))), " "), maxGist)
}

// clip cuts a text that has more than some bytes, and shows that it has.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
