package mx

import (
	"context"
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/emersion/go-smtp"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/internal/smtpd"
	"example.org/ums/gateways/mx/internal/milter"
	"example.org/ums/gateways/mx/internal/oldserver"
	"example.org/ums/ua/office"
)

// maxAddress is twice what RFC 5321 section 4.5.3.1.3 asks for, since forwarders
// and lists pack one address inside another.
const maxAddress = 512

var (
	errBusy   = smtpd.Refuse(451, "4.7.0", "Too many messages at once from your address; try again later")
	errSender = smtpd.Refuse(553, "5.1.7", "The sender's address is malformed or too long")
)

// session is one client's connection.
type session struct {
	server *Server
	client *smtpd.Client
	// front says that the client is on loopback, and so a filter in front.
	front bool
	// strangers counts the recipients that were refused for good.
	strangers int
	buffer    []byte
	transaction
}

// transaction is one message. Its recipients are all here or all at the old
// server, or are one mailing list, because one reply has to speak for them all.
type transaction struct {
	from    string
	size    int64 // as announced, or 0
	utf8    bool
	to      []string
	here    []office.Addressee
	inboxes int // of all those here
	old     *oldserver.Transaction
	milters *milter.Chain
}

func (s *Server) open(client *smtpd.Client) smtpd.Session {
	return &session{server: s, client: client, front: client.IP().IsLoopback()}
}

func (s *session) Mail(ctx context.Context, from string, opts *smtp.MailOptions) error {
	if from != "" && !wellFormed(from) {
		return errSender
	}
	if !s.server.sources.enter(door.Source(s.client.Addr)) {
		return errBusy
	}
	milters, err := s.openMilters(ctx, from)
	if err != nil {
		s.server.sources.leave(door.Source(s.client.Addr))
		return err
	}
	s.transaction = transaction{from: from, size: opts.Size, utf8: opts.UTF8, milters: milters}
	return nil
}

func (s *session) openMilters(ctx context.Context, from string) (*milter.Chain, error) {
	config := &s.server.config
	if len(config.Milters) == 0 {
		return new(milter.Chain), nil
	}
	peer, _ := netip.ParseAddrPort(s.client.Addr.String()) // Only its port is wanted.
	envelope := milter.Envelope{
		Hostname: config.Hostname, Client: netip.AddrPortFrom(s.client.IP(), peer.Port()), ClientName: "localhost",
		Helo: s.client.Helo, TLS: s.client.TLS, From: smtpd.Quoted(from),
	}
	if !s.front {
		envelope.ClientName = s.server.checker.Name(ctx, s.client.IP())
	}
	return milter.Open(ctx, config.Milters, envelope)
}

func (s *session) Reset() {
	s.milters.Close()
	if s.old != nil {
		s.old.Close()
		s.server.passing.Release(1)
	}
	s.server.sources.leave(door.Source(s.client.Addr))
	s.transaction = transaction{}
}

func (s *session) Close() {}

// wellFormed reports whether an address is fit to stand in a header field.
func wellFormed(address string) bool {
	domain := address[strings.LastIndexByte(address, '@')+1:]
	return len(address) <= maxAddress && utf8.ValidString(address) && !strings.ContainsAny(domain, `<>()",;\`) &&
		!strings.ContainsFunc(address, func(r rune) bool { return !unicode.IsPrint(r) })
}
