package irc

import (
	"strconv"
	"strings"

	"example.org/ums/gateways/irc/internal/prose"
	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// The names and limits of IRCv3's multiline extension.
const (
	multilineBatch = "draft/multiline"
	concatTag      = "draft/multiline-concat"

	maxBatchBytes = 16 << 10
	maxBatchLines = 100
)

// multiline is a post that the client is sending as a batch of lines.
type multiline struct {
	tag, to string
	parent  tism.ID
	text    []byte
	lines   int
	// flaw is why it will be refused when it ends.
	flaw error
}

func invalidBatch(reason string) error {
	return fail("BATCH", "MULTILINE_INVALID", "Not sent: "+reason)
}

func (s *session) batch(r request) error {
	open := s.multiline
	s.multiline = nil
	if tag, opens := strings.CutPrefix(r.Params[0], "+"); opens {
		s.multiline = &multiline{tag: tag, to: r.Param(2), parent: parentOf(r)}
		if r.Param(1) != multilineBatch {
			s.multiline.flaw = invalidBatch("a client's only batch is " + multilineBatch)
		}
		if open != nil {
			return invalidBatch("a batch began before the last had ended")
		}
		return nil
	}
	if open == nil || r.Params[0] != "-"+open.tag {
		return invalidBatch("that batch is not open")
	}
	text, ok := prose.Typed(string(open.text), s.self.Address.Name())
	switch {
	case open.flaw != nil:
		return open.flaw
	case !ok || strings.TrimSpace(text) == "":
		return invalidBatch("the batch has no text")
	}
	s.gather(r.Command, ua.Line{Text: text, Parent: open.parent}, open.to)
	return nil
}

func (s *session) addToBatch(tag string, r request) error {
	m := s.multiline
	if m == nil || m.tag != tag {
		return invalidBatch("that batch is not open")
	}
	if m.flaw == nil {
		m.add(r)
	}
	return nil
}

func (m *multiline) add(r request) {
	if m.lines++; m.lines > 1 && !r.HasTag(concatTag) {
		m.text = append(m.text, '\n')
	}
	m.text = append(m.text, r.Param(1)...)
	switch {
	case spell.Key(r.Param(0)) != spell.Key(m.to):
		m.flaw = fail("BATCH", "MULTILINE_INVALID_TARGET", m.to, r.Param(0), "Not sent: a line of the batch was for elsewhere")
	case len(m.text) > maxBatchBytes:
		m.flaw = fail("BATCH", "MULTILINE_MAX_BYTES", strconv.Itoa(maxBatchBytes), "Not sent: it is too long")
	case m.lines > maxBatchLines:
		m.flaw = fail("BATCH", "MULTILINE_MAX_LINES", strconv.Itoa(maxBatchLines), "Not sent: it has too many lines")
	}
}
