package irc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.org/ums/gateways/irc/internal/prose"
	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// maxRecipients bounds the channels and nicks of one PRIVMSG.
const maxRecipients = 10

// draft is lines for one conversation that are yet to be posted.
type draft struct {
	to    conversation
	lines []ua.Line
}

// privmsg takes a PRIVMSG or a NOTICE, which are posted alike.
func (s *session) privmsg(r request) error {
	if inBatch, tag := r.GetTag("batch"); inBatch {
		return s.addToBatch(tag, r)
	}
	if r.Param(0) == "" {
		return refuse(errNoRecipient, "Name a channel or a nick")
	}
	// Words after the first need a colon before them, and are not lost for lack of one.
	text, ok := prose.Typed(strings.Join(r.Params[1:], " "), s.self.Address.Name())
	switch {
	case !ok && r.Command == "NOTICE":
		return nil // A client's own answer to a CTCP request.
	case !ok:
		return refuse(errCannotSend, r.Params[0], "Of CTCP, only ACTION is passed on")
	case text == "":
		return refuse(errNoText, "No text to send")
	case strings.Count(r.Params[0], ",") >= maxRecipients:
		return refuse(errTooManyTargets, r.Params[0], fmt.Sprintf("Not sent: name up to %d at once", maxRecipients))
	}
	s.gather(r.Command, ua.Line{Text: text, Parent: parentOf(r)}, strings.Split(r.Params[0], ",")...)
	return nil
}

// parentOf returns the post that a line answers, or zero.
func parentOf(r request) tism.ID {
	for _, name := range []string{"+reply", "+draft/reply"} {
		if tagged, text := r.GetTag(name); tagged {
			if id, err := tism.ParseID(text); err == nil {
				return id
			}
		}
	}
	return tism.ID{}
}

// gather drafts a line once for each conversation that is named, however it is spelt.
// A draft that is for elsewhere is posted first.
func (s *session) gather(command string, line ua.Line, words ...string) {
	var named []string
	for _, word := range words {
		to, err := s.draft.to, error(nil)
		if len(s.draft.lines) == 0 || word != to.word {
			to, err = s.conversation(word)
		}
		if slices.Contains(named, to.name) {
			continue
		}
		if to != s.draft.to {
			s.post()
		}
		if s.report(command, err); err == nil {
			named, s.draft = append(named, to.name), draft{to, append(s.draft.lines, line)}
		}
	}
}

// post says all of the draft in one commit. Only then is it echoed.
func (s *session) post() {
	d := s.draft
	if len(d.lines) == 0 {
		return
	}
	s.draft = draft{}
	posts, err := s.agent.Say(s.ctx, d.to.name, d.lines...)
	if err != nil {
		s.unsent(d.to, d.lines, err)
		return
	}
	for i, p := range posts {
		if p.Status == wire.Failed {
			s.unsent(d.to, d.lines[i:i+1], p.Reason)
			continue
		}
		s.place.Said(p.ID)
		if s.caps.has(capEcho) || d.to.person == s.self {
			s.show(&p, manner{to: d.to.word})
		} else {
			s.screen.add(&p)
		}
	}
	if last := posts[len(posts)-1]; last.Status == wire.Local {
		s.notice(s.window(d.to.name), "What you said to %s waits in your outbox: %v", d.to.word, cmp.Or(last.Reason, ua.ErrOffline))
	}
	if known := s.whereabouts(d.to.person); known.online && known.away != "" {
		s.reply(rplAway, d.to.word, known.away)
	}
}

// unsent tells the user of each line that was not posted.
func (s *session) unsent(to conversation, lines []ua.Line, err error) {
	code, reason := errCannotSend, explain(err)
	if !spell.IsChannel(to.word) && errors.Is(err, wire.NotFound) {
		code = errNoSuchNick
	}
	for _, line := range lines {
		s.reply(code, to.word, fmt.Sprintf("Not sent: %.30q: %s", line.Text, reason))
	}
}
