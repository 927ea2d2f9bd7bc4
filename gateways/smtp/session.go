package smtp

import (
	"context"
	"io"

	"github.com/emersion/go-sasl"
	gosmtp "github.com/emersion/go-smtp"

	"example.org/ums/gateways/internal/smtpd"
	"example.org/ums/gateways/login"
	"example.org/ums/ua"
)

// session is one client's login, and the message that it is handing over.
type session struct {
	gate   *login.Gate
	client *smtpd.Client

	// user is nil until a login succeeds. From then until closed is closed, a
	// goroutine waits for its revocation.
	user   *ua.Login
	closed chan struct{}

	envelope ua.Submission
}

func (*session) Mechanisms() []string { return login.Mechanisms() }

func (s *session) Auth(ctx context.Context, mechanism string) (sasl.Server, error) {
	exchange, ok := s.gate.SASL(ctx, s.client.Addr, mechanism, s.enter)
	if !ok {
		return nil, errMechanism
	}
	return exchange, nil
}

// enter keeps a login. The library allows no AUTH after one that succeeded.
func (s *session) enter(user *ua.Login, err error) error {
	if err != nil {
		return loginReply(err)
	}
	s.user, s.closed = user, make(chan struct{})
	go func() {
		select {
		case <-user.Revoked:
			s.client.Dismiss(errRevoked)
		case <-s.closed:
		}
	}()
	return nil
}

// permit checks the login. Commands that were sent ahead outlast a dismissal.
func (s *session) permit() error {
	if s.user == nil {
		return errNoLogin
	}
	select {
	case <-s.user.Revoked:
		return errRevoked
	default:
		return nil
	}
}

func (s *session) Mail(ctx context.Context, from string, _ *gosmtp.MailOptions) error {
	if err := s.permit(); err != nil {
		return err
	}
	s.envelope = ua.Submission{From: smtpd.Quoted(from)}
	if from == "" { // RFC 6409 section 3.2; clients send read receipts so.
		return nil
	}
	return senderReply(s.user.MaySendAs(ctx, s.envelope.From))
}

func (s *session) Rcpt(ctx context.Context, to string) error {
	if err := s.permit(); err != nil {
		return err
	}
	to = smtpd.Quoted(to)
	if err := s.user.CheckRecipient(ctx, to); err != nil {
		return recipientReply(err)
	}
	s.envelope.To = append(s.envelope.To, to)
	return nil
}

func (s *session) Data(ctx context.Context, message io.Reader) error {
	if err := s.permit(); err != nil {
		return err
	}
	paced := s.gate.Pace(ctx, s.user.Address(), message)
	defer paced.Done()
	s.envelope.Mail = paced
	sent, err := s.user.Submit(ctx, s.envelope)
	s.client.QueueID = sent.ID.String()
	return reply(err)
}

func (s *session) Reset() { s.envelope = ua.Submission{} }

func (s *session) Close() {
	if s.user != nil {
		close(s.closed)
		s.user.Close()
		s.user = nil
	}
}
