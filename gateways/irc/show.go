package irc

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"example.org/ums/gateways/internal/invitation"
	"example.org/ums/gateways/irc/internal/link"
	"example.org/ums/gateways/irc/internal/prose"
	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

const (
	// maxPieces is how many lines of one post are shown.
	maxPieces = 150
	// serverTime is the form of IRCv3's time tag.
	serverTime = "2006-01-02T15:04:05.000Z"
	// staleAfter is the age at which a post needs its time shown, even if it has just come.
	staleAfter = 5 * time.Minute
)

// manner is how a post is shown.
type manner struct {
	// to is what the client calls the conversation, if it has said.
	to string
	// batch is the tag of the one that the post is in, if any.
	batch string
	// old has the text give the time, if no tag can.
	old bool
}

func author(p *ua.Post) spell.Person {
	return spell.Person{Address: p.From, Verified: p.Trust == ua.Verified}
}

// poster returns who put a post in its conversation.
func poster(p *ua.Post) spell.Person {
	if p.Via != "" {
		return spell.Person{Address: p.Via, Verified: p.ViaTrust == ua.Verified}
	}
	return author(p)
}

// address returns whom a post's lines are from and to, and the mark on each of one
// that was passed on. A private post is from its poster, whose window it belongs in.
func (s *session) address(p *ua.Post, m manner) (from spell.Person, to, mark string) {
	if !isPerson(p.In) {
		if p.Via != "" {
			mark = "[via " + s.nickOf(poster(p)) + "] "
		}
		return author(p), s.wordFor(p.In), mark
	}
	if p.Via != "" {
		mark = "[forwarded from " + s.nickOf(author(p)) + "] "
	}
	if p.Own {
		return s.self, cmp.Or(m.to, s.wordFor(p.In)), mark
	}
	if from = poster(p); !from.Verified {
		from.Address = keys.Address(p.In)
	}
	return from, s.nick, mark
}

// show writes a post as one or more PRIVMSGs, none longer than IRC allows.
func (s *session) show(p *ua.Post, m manner) {
	s.screen.add(p)
	from, to, lead := s.address(p, m)
	if !s.caps.has(capTime) && m.old {
		lead = p.Time.UTC().Format("[2006-01-02 15:04Z] ") + lead
	}
	source, text := s.source(from), wording(p)
	width := link.MaxLine - len(": PRIVMSG  :\r\n") - len(source) - len(to) - len(lead)
	send := func(tags, text string) { s.link.SendRaw(tags, ":", source, " PRIVMSG ", to, " :", lead, text) }
	if deed, acts := prose.Deed(text, from.Address.Name()); acts && lead == "" && !p.Cut && len(deed) <= width-prose.ActionRoom {
		if clean := prose.Clean(deed); len(clean) <= width-prose.ActionRoom {
			send(s.tags(p, m.batch, true), prose.AsAction(clean))
			return
		}
	}
	if !p.Cut && prose.Fits(text, width) {
		send(s.tags(p, m.batch, true), text)
		return
	}
	pieces := piecesOf(p, text, width)
	if len(pieces) == 1 || lead != "" || !s.caps.has(capBatch|capMultiline|capTags) {
		for i, piece := range pieces {
			if piece.Text != "" {
				send(s.tags(p, m.batch, i == 0), piece.Text)
			}
		}
		return
	}
	batch := s.newBatch()
	s.link.SendRaw(s.tags(p, m.batch, true), ":", source, " BATCH +", batch, " ", multilineBatch, " ", to)
	for _, piece := range pieces {
		if piece.Continues {
			send("@batch="+batch+";"+concatTag+" ", piece.Text)
		} else {
			send("@batch="+batch+" ", piece.Text)
		}
	}
	s.link.SendRaw(s.tags(p, m.batch, false), ":", s.config.Hostname, " BATCH -", batch)
}

// wording returns all that is shown of a post, which is never blank. It has no
// leading line break.
func wording(p *ua.Post) string {
	text := p.Text
	if p.Subject != "" {
		if p.Parent != (tism.ID{}) && !p.Cut {
			text = prose.WithoutQuote(text)
		}
		text = strings.TrimSpace("[" + prose.Clean(p.Subject) + "] " + strings.TrimSpace(invitation.WithoutLink(text)))
	}
	if len(p.Attachments) > 0 {
		text += "\n[attached: " + prose.Clean(strings.Join(p.Attachments, ", ")) + "]"
	}
	return cmp.Or(prose.Trim(text), "[no text]")
}

// piecesOf splits a post's wording, and ends one that has more with where to read it.
func piecesOf(p *ua.Post, text string, width int) (pieces []prose.Piece) {
	cut := p.Cut
	for piece := range prose.Split(text, width) {
		if len(pieces) == maxPieces {
			cut = true
			break
		}
		pieces = append(pieces, piece)
	}
	if cut {
		for piece := range prose.Split(fmt.Sprintf("[cut short: all of it is in your mail client, or `ums read %.12s`]", p.ID), width) {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

// tags returns what goes before a line of a post. Only the first has its ID.
func (s *session) tags(p *ua.Post, batch string, first bool) string {
	var tags []byte
	if batch != "" {
		tags = append(tags, ";batch="+batch...)
	}
	if s.caps.has(capTime) {
		tags = p.Time.UTC().AppendFormat(append(tags, ";time="...), serverTime)
	}
	if s.caps.has(capTags) && first {
		tags = append(tags, ";msgid="+p.ID.String()...)
		if p.Parent != (tism.ID{}) {
			tags = fmt.Appendf(tags, ";+reply=%s;+draft/reply=%[1]s", p.Parent)
		}
	}
	if len(tags) == 0 {
		return ""
	}
	return "@" + string(tags[1:]) + " "
}

func (s *session) newBatch() string {
	s.batches++
	return strconv.Itoa(s.batches)
}
