package mail

import (
	"errors"
	"io"
	"net/smtp"
	"net/textproto"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// sender is an SMTP client without TLS, for tests that watch each step.
type sender struct {
	*smtp.Client
	from string
}

func dialSMTP(t *testing.T, address, from string) sender {
	t.Helper()
	conn, err := rig.Dial(address)
	check.OK(t, err)
	t.Cleanup(func() { conn.Close() })
	client, err := smtp.NewClient(conn, "127.0.0.1")
	check.OK(t, err)
	check.OK(t, client.Hello("client.example"))
	return sender{client, from}
}

// fromOutside connects to the MX as the stranger.
func (s *site) fromOutside() sender {
	s.t.Helper()
	return dialSMTP(s.t, s.mx, stranger)
}

func (a *account) credentials() smtp.Auth {
	return smtp.PlainAuth("", a.address, a.password, "127.0.0.1")
}

// submission logs in to send.
func (a *account) submission() sender {
	a.t.Helper()
	s := dialSMTP(a.t, a.doors.smtp, a.address)
	check.OK(a.t, s.Auth(a.credentials()))
	return s
}

// begin returns where to write a mail. Closing that waits for the verdict.
func (s sender) begin(to ...string) (io.WriteCloser, error) {
	if err := errors.Join(s.Reset(), s.Mail(s.from)); err != nil {
		return nil, err
	}
	for _, address := range to {
		if err := s.Rcpt(address); err != nil {
			return nil, err
		}
	}
	return s.Data()
}

func (s sender) post(mail string, to ...string) error {
	data, err := s.begin(to...)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(data, mail); err != nil {
		return err
	}
	return data.Close()
}

func wantReply(t *testing.T, err error, code int) {
	t.Helper()
	if reply, ok := errors.AsType[*textproto.Error](err); !ok || reply.Code != code {
		t.Errorf("got %v, want %d", err, code)
	}
}
