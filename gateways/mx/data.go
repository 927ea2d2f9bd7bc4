package mx

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"time"

	"example.org/ums/gateways/internal/smtpd"
	"example.org/ums/gateways/mx/internal/header"
	"example.org/ums/gateways/mx/internal/hold"
	"example.org/ums/gateways/mx/internal/origin"
	"example.org/ums/ua/letter"
	"example.org/ums/ua/office"
)

const (
	// maxHops is the number of Received fields that shows a loop (RFC 5321 section 6.3).
	maxHops = 100
	// sealingMemory is about the most of a message that the office keeps off the disk.
	sealingMemory = 6 << 20
)

var (
	errLoop   = smtpd.Refuse(554, "5.4.6", "The message has passed too many servers; it is in a loop")
	errMemory = smtpd.Refuse(421, "4.3.1", "Too much mail is arriving at once; try again later")
)

// findings is what the checks made of a message that they did not refuse.
type findings struct {
	junk, vouched, discard bool
	// fields are Authentication-Results, and then the milters'.
	fields string
}

func (s *session) Data(ctx context.Context, message io.Reader) error {
	counted := &counter{Reader: letter.CRLF(message)}
	fate, err := s.receive(ctx, counted)
	switch {
	case err != nil && counted.failure != nil:
		err = counted.failure // The cause, whatever it was made into.
	case errors.Is(err, hold.ErrFull):
		err = errMemory
	}
	what := "mail received"
	if err != nil {
		what, fate = "mail refused", slog.Int("code", smtpd.Reply(err).Code)
	}
	s.server.config.Log.LogAttrs(ctx, slog.LevelInfo, what, slog.String("client", s.client.IP().String()),
		slog.String("from", s.from), slog.String("to", strings.Join(s.to, ",")), slog.Int64("bytes", counted.n), fate)
	return err
}

// receive checks a message and sends it on its way, and says where it went.
func (s *session) receive(ctx context.Context, message io.Reader) (fate slog.Attr, err error) {
	if s.buffer == nil {
		s.buffer = make([]byte, 16<<10)
	}
	held := s.server.budget.Begin(func() { s.client.Dismiss(errMemory) })
	defer held.Release()
	if err := held.Fill(io.LimitReader(message, header.Max+1), s.buffer); err != nil {
		return fate, err
	}
	start := held.Bytes()
	h, more := header.Parse(start), len(start) > header.Max
	if h.Count("Received") >= maxHops {
		return fate, errLoop
	}
	if more && (s.milters.NeedsBody() || !s.front && origin.NeedsBody(h)) {
		if more, err = false, held.Fill(message, s.buffer); err != nil {
			return fate, err
		}
	}
	found, err := s.check(ctx, h, held.Open)
	if err != nil || found.discard {
		return slog.Bool("discarded", true), err
	}
	whole := held.Open()
	if more {
		whole = held.Stream(message, sealingMemory)
	}
	front := s.trace(h, found)
	if len(s.here) > 0 && h.CanFollow() {
		front = append(front, office.Defuse(string(h.Raw))...)
		if _, err := io.CopyN(io.Discard, whole, int64(len(h.Raw))); err != nil {
			return fate, err
		}
	}
	whole = io.MultiReader(bytes.NewReader(front), whole)
	if len(s.here) == 0 {
		return slog.String("passed_to", s.server.config.OldServer), s.old.Data(whole)
	}
	id, err := s.server.config.Office.Deliver(ctx, office.Incoming{From: s.from, To: s.here, Junk: found.junk, Vouched: found.vouched, Mail: whole})
	s.client.QueueID = id.String()
	return slog.Group("", "id", id, "junk", found.junk), err
}

func (s *session) check(ctx context.Context, h header.Header, open func() io.Reader) (findings, error) {
	var verdict origin.Verdict
	if !s.front {
		verdict = s.server.checker.Check(ctx, origin.Message{IP: s.client.IP(), Helo: s.client.Helo, From: s.from, Header: h, Open: open})
	}
	switch verdict.Action {
	case origin.Reject:
		return findings{}, smtpd.Refuse(550, "5.7.1", "Refused by the DMARC policy of "+verdict.Domain+": neither SPF nor DKIM vouches for the message")
	case origin.Defer:
		return findings{}, smtpd.Refuse(451, "4.4.3", "The DNS did not answer for the DMARC check of "+verdict.Domain+"; try again later")
	}
	outcome, err := s.milters.Check(h, open)
	return findings{
		junk:    verdict.Action == origin.Junk || s.front && h.SaysSpam() || outcome.Quarantine || header.Header{Raw: outcome.Fields}.SaysSpam(),
		vouched: verdict.Vouched || s.front,
		discard: outcome.Discard,
		fields:  verdict.Field(s.server.config.Hostname) + string(outcome.Fields),
	}, err
}

// trace returns what goes in front of the message. Received comes last, so that
// all above it is ours and all below it the sender's (RFC 8601 section 4.1).
func (s *session) trace(h header.Header, found findings) []byte {
	var trace []byte
	if len(s.here) > 0 { // Return-Path is for the last server to add (RFC 5321 section 4.4).
		trace = append(trace, "Return-Path: <"+smtpd.Quoted(s.from)+">\r\nX-UMS-Signer: none (internet mail)\r\n"...)
	} else if found.junk {
		trace = append(trace, "X-Spam-Flag: YES\r\n"...)
	}
	trace = append(trace, found.fields+s.client.Received(s.to, time.Now())...)
	if !h.CanFollow() {
		trace = append(trace, "\r\n"...)
	}
	return trace
}

// counter counts the bytes that are read through it, and notes a failure.
type counter struct {
	io.Reader
	n       int64
	failure error
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if c.n += int64(n); err != nil && !errors.Is(err, io.EOF) {
		c.failure = err
	}
	return n, err
}
