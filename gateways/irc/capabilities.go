package irc

import (
	"fmt"
	"strconv"
	"strings"
)

// capabilities is a set of IRCv3 extensions.
type capabilities uint16

const (
	capAwayNotify capabilities = 1 << iota
	capBatch
	capNotify
	capHistory
	capMultiline
	capEcho
	capTags
	capSASL
	capTime
	capTLS
	capSelfMessage
)

func (c capabilities) has(all capabilities) bool { return c&all == all }

var capabilityNames = []struct {
	capabilities
	name, value string
}{
	{capAwayNotify, "away-notify", ""},
	{capBatch, "batch", ""},
	{capNotify, "cap-notify", ""},
	{capHistory, "draft/chathistory", ""},
	{capMultiline, "draft/multiline", fmt.Sprintf("=max-bytes=%d,max-lines=%d", maxBatchBytes, maxBatchLines)},
	{capEcho, "echo-message", ""},
	{capTags, "message-tags", ""},
	{capSASL, "sasl", "=PLAIN"},
	{capTime, "server-time", ""},
	{capTLS, "tls", ""},
	// Some clients show the user's own private messages only if they have this.
	{capSelfMessage, "znc.in/self-message", ""},
}

func (c capabilities) list(withValues bool) string {
	var words []string
	for _, known := range capabilityNames {
		if c.has(known.capabilities) && withValues {
			words = append(words, known.name+known.value)
		} else if c.has(known.capabilities) {
			words = append(words, known.name)
		}
	}
	return strings.Join(words, " ")
}

// offered leaves out SASL where a password would travel in the clear.
func (s *session) offered() capabilities {
	all := ^capabilities(0)
	if !s.private() {
		all &^= capSASL
	}
	if s.encrypted || s.door.TLS == nil {
		all &^= capTLS
	}
	return all
}

// negotiate answers CAP (IRCv3 capability negotiation, version 302).
func (s *session) negotiate(r request) error {
	switch verb := strings.ToUpper(r.Params[0]); verb {
	case "LS":
		version, _ := strconv.Atoi(r.Param(1))
		s.arrival.negotiating = true
		s.reply("CAP", verb, s.offered().list(version >= 302))
	case "LIST":
		s.reply("CAP", verb, s.caps.list(false))
	case "REQ":
		s.arrival.negotiating = true
		s.reply("CAP", s.grant(r.Param(1)), r.Param(1))
	case "END":
		s.arrival.negotiating = false
	default:
		return refuse(errInvalidCap, verb, "Use LS, LIST, REQ or END")
	}
	return nil
}

// grant makes all the changes that are asked for, or none.
func (s *session) grant(asked string) (verdict string) {
	caps := s.caps
	for word := range strings.FieldsSeq(asked) {
		name, off := strings.CutPrefix(word, "-")
		var one capabilities
		for _, known := range capabilityNames {
			if known.name == name {
				one = known.capabilities & s.offered()
			}
		}
		if one == 0 {
			return "NAK"
		}
		if caps |= one; off {
			caps &^= one
		}
	}
	s.caps = caps
	return "ACK"
}
