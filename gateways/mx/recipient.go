package mx

import (
	"context"
	"errors"
	"strings"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/internal/smtpd"
	"example.org/ums/gateways/mx/internal/oldserver"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/office"
)

// maxStrangers is how many wrong addresses a client may try on one connection.
const maxStrangers = 20

var (
	errRecipient = smtpd.Refuse(550, "5.1.3", "The recipient's address is malformed or too long")
	errUnknown   = smtpd.Refuse(550, "5.1.1", "There is no such user here")
	errRelay     = smtpd.Refuse(550, "5.7.1", "This server takes mail for its own domains only")
	errGuessing  = smtpd.Refuse(421, "4.7.0", "Too many unknown recipients; connect again")
	// errLater makes the sender come back with the recipient, as one too many
	// (RFC 5321 section 4.5.3.1.10).
	errLater   = smtpd.Refuse(452, "4.5.3", "Send to this recipient in another transaction")
	errOldBusy = smtpd.Refuse(451, "4.4.5", "Too much mail is being passed on; try again later")
)

func (s *session) Rcpt(ctx context.Context, to string) error {
	if s.strangers >= maxStrangers && !s.front {
		if len(s.to) > 0 {
			return errLater // Those already accepted still get the message.
		}
		return errGuessing
	}
	err := s.route(ctx, to)
	if err == nil {
		door.Busy(s.client.Addr)
		s.to = append(s.to, to)
		return nil
	}
	reply := smtpd.Reply(err)
	if !reply.Temporary() {
		s.strangers++
	}
	s.server.config.Log.Info("recipient refused", "client", s.client.IP(), "from", s.from, "to", to, "code", reply.Code, "reason", reply.Message)
	return err
}

func (s *session) route(ctx context.Context, to string) error {
	if !wellFormed(to) {
		return errRecipient
	}
	addressee, err := s.server.config.Office.Find(ctx, to, s.size)
	switch {
	case addressee.List != nil && err != nil:
		return err
	case errors.Is(err, wire.Denied):
		return errRelay
	case errors.Is(err, wire.NotFound):
		return s.routeOld(ctx, to)
	case errors.Is(err, wire.Invalid):
		return errRecipient
	case err != nil:
		return err
	case len(s.to) > len(s.here) || s.inboxes+len(addressee.Inboxes) > office.MaxInboxes:
		return errLater
	case len(s.here) > 0 && (addressee.List != nil || s.here[0].List != nil):
		return errLater
	}
	if err := s.milters.Rcpt(smtpd.Quoted(to)); err != nil {
		return err
	}
	s.here, s.inboxes = append(s.here, addressee), s.inboxes+len(addressee.Inboxes)
	return nil
}

// routeOld deals with a name at one of our domains that is not known here.
func (s *session) routeOld(ctx context.Context, to string) error {
	config := &s.server.config
	switch {
	case hidesRoute(to):
		return errRelay
	case config.OldServer == "":
		return errUnknown
	case len(s.here) > 0:
		return errLater
	}
	// The milters come first: a recipient cannot be taken back from the old server.
	if err := s.milters.Rcpt(to); err != nil {
		return err
	}
	if s.old == nil {
		if !s.server.passing.TryAcquire(1) {
			return errOldBusy
		}
		var err error
		s.old, err = oldserver.Begin(ctx, config.Dial, config.OldServer, oldserver.Envelope{
			Hostname: config.Hostname, From: smtpd.Quoted(s.from), Size: s.size, UTF8: s.utf8,
		})
		if err != nil {
			s.server.passing.Release(1)
			return err
		}
	}
	return s.old.Rcpt(to)
}

// hidesRoute reports whether a local part could name another host, as in a%b@c,
// b!a@c and "a@b"@c. The old server may well trust us enough to relay those.
func hidesRoute(address string) bool {
	local := address[:max(0, strings.LastIndexByte(address, '@'))]
	return strings.ContainsAny(local, "%!") || smtpd.Quoted(address) != address
}
