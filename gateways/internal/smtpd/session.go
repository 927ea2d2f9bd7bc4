package smtpd

import (
	"context"
	"errors"
	"io"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// Session is a gateway's side of one connection. Its errors go through [Reply].
// Its contexts end when the server has closed.
type Session interface {
	// Mail begins a transaction. from is empty for a report, and opts is not nil.
	// Addresses come without the quotes that [Quoted] puts back.
	Mail(ctx context.Context, from string, opts *smtp.MailOptions) error
	Rcpt(ctx context.Context, to string) error
	// Data takes the message, which it need not read to the end and must not
	// read after it returns. Only [io.EOF] says that the message is whole; the
	// client is told of any other error of the reader, whatever Data returns.
	Data(ctx context.Context, message io.Reader) error
	// Reset ends a transaction that Mail accepted, however it went.
	Reset()
	// Close ends the session, after any Reset.
	Close()
}

// AuthSession is a session that takes logins. They are offered only under TLS
// or at a loopback door.
type AuthSession interface {
	Session
	Mechanisms() []string
	// Auth starts a login. The errors of its result go through [Reply] too.
	Auth(ctx context.Context, mechanism string) (sasl.Server, error)
}

var errNested = Refuse(503, "5.5.1", "A message is already under way; send RSET first")

// adapter presents a [Session] to go-smtp.
type adapter struct {
	*dialogue
	ctx     context.Context
	session Session
	library *smtp.Conn
	begun   bool // Mail was accepted, and Reset is owed
}

// NewSession makes the dialogue the library's back end.
func (d *dialogue) NewSession(library *smtp.Conn) (smtp.Session, error) {
	d.client.Helo = library.Hostname()
	return &adapter{dialogue: d, ctx: d.server.working, session: d.server.config.Open(&d.client), library: library}, nil
}

func (a *adapter) Mail(from string, opts *smtp.MailOptions) error {
	if a.begun { // RFC 5321 section 4.1.4
		return errNested
	}
	a.client.Helo, a.client.utf8 = a.library.Hostname(), opts.UTF8
	err := a.session.Mail(a.ctx, from, opts)
	a.begun = err == nil
	return a.reply(err)
}

func (a *adapter) Rcpt(to string, _ *smtp.RcptOptions) error {
	err := a.session.Rcpt(a.ctx, to)
	a.ready = a.ready || err == nil
	return a.reply(err)
}

func (a *adapter) Data(io.Reader) error {
	m := a.openMessage()
	err := a.session.Data(a.ctx, m)
	if failure := m.finish(); failure != nil {
		err = failure
	}
	a.next = []byte(".\r\n") // The library reads on to the end of the message.
	a.mute = a.held != nil
	if err == nil {
		a.commands, a.refusals = 0, 0
	}
	id := a.client.QueueID
	if a.client.QueueID = ""; err == nil && id != "" {
		return Refuse(250, "2.0.0", "OK: queued as "+id)
	}
	return a.reply(err)
}

func (a *adapter) Reset() {
	if a.begun {
		a.session.Reset()
	}
	a.begun, a.ready = false, false
}

func (a *adapter) Logout() error {
	a.Reset()
	a.session.Close()
	return nil
}

func (a *adapter) AuthMechanisms() []string {
	if session, ok := a.session.(AuthSession); ok {
		return session.Mechanisms()
	}
	return nil
}

func (a *adapter) Auth(mechanism string) (sasl.Server, error) {
	session, ok := a.session.(AuthSession)
	switch {
	case !ok:
		return nil, Refuse(502, "5.5.1", "This port takes no logins")
	case a.begun: // RFC 4954 section 4
		return nil, errNested
	}
	exchange, err := session.Auth(a.ctx, mechanism)
	return login{a, exchange}, a.reply(err)
}

// reply is [Reply] for the library. It logs a cause that the client is not told.
func (a *adapter) reply(err error) error {
	if err == nil {
		return nil
	}
	reply := Reply(err)
	if errors.Is(reply, errLocal) {
		a.server.config.Log.Warn("an SMTP command failed", "client", a.client.Addr, "error", err)
	}
	return reply
}

type login struct {
	adapter  *adapter
	exchange sasl.Server
}

func (l login) Next(response []byte) (challenge []byte, done bool, err error) {
	challenge, done, err = l.exchange.Next(response)
	l.adapter.client.loggedIn = done && err == nil
	return challenge, done, l.adapter.reply(err)
}
