// Package oldserver passes mail on to the server that an organisation is moving
// away from, while the sender waits. Nothing is queued, and so no report is ever
// owed to a sender who may be forged.
//
// An error is the old server's refusal, as an SMTP reply, or else says that the
// old server is out of action.
package oldserver

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/smtp"
	"net/textproto"
	"strings"
	"time"

	"example.org/ums/gateways/internal/smtpd"
	"example.org/ums/ua/letter"
)

const (
	// answerTime is less than the sender will wait for us (RFC 5321 section 4.5.3.2).
	answerTime = 4 * time.Minute
	quitTime   = 2 * time.Second
)

// Dial connects to a HOST:PORT, or soon gives up.
type Dial func(ctx context.Context, network, address string) (net.Conn, error)

// Envelope is what is known of a message at MAIL.
type Envelope struct {
	// Hostname is our own.
	Hostname string
	// From is written as in the command, without angle brackets.
	From string
	// Size is 0 if the sender gave none.
	Size int64
	UTF8 bool
}

// Transaction is one message on its way to the old server.
type Transaction struct {
	address string
	socket  *patient
	unwatch func() bool
	client  *smtp.Client
	// broken is why the connection is of no more use.
	broken error
}

// patient is a connection that waits only so long for each read and write.
type patient struct {
	net.Conn
	wait time.Duration
}

func (p *patient) Read(b []byte) (int, error) {
	_ = p.SetReadDeadline(time.Now().Add(p.wait)) // A failure shows in the read.
	return p.Conn.Read(b)
}

func (p *patient) Write(b []byte) (int, error) {
	_ = p.SetWriteDeadline(time.Now().Add(p.wait))
	return p.Conn.Write(b)
}

// Begin connects to address and names the sender. The end of ctx ends the transaction.
func Begin(ctx context.Context, dial Dial, address string, e Envelope) (*Transaction, error) {
	t := &Transaction{address: address}
	socket, err := dial(ctx, "tcp", address)
	if err != nil {
		return nil, t.fail(err)
	}
	t.socket = &patient{socket, answerTime}
	t.unwatch = context.AfterFunc(ctx, func() { socket.Close() })
	if err = t.greet(e.Hostname); err != nil {
		err = t.fail(err) // Even a refusal: it is of us, and not of the message.
	} else {
		err = t.answer(t.mail(e))
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Transaction) greet(hostname string) (err error) {
	host, _, _ := net.SplitHostPort(t.address) // It has been dialled.
	if t.client, err = smtp.NewClient(t.socket, host); err != nil {
		return err
	}
	if err := t.client.Hello(hostname); err != nil || !t.offers("STARTTLS") {
		return err
	}
	// Its certificate is for the name that now leads to us, if for any. Since it
	// could as well offer no TLS, no check or newer version would gain anything (RFC 7435).
	return t.client.StartTLS(&tls.Config{ServerName: host, InsecureSkipVerify: true, MinVersion: tls.VersionTLS10})
}

func (t *Transaction) offers(extension string) bool {
	ok, _ := t.client.Extension(extension)
	return ok
}

// mail stands in for the library's, which gives no size and asks for SMTPUTF8
// wherever it can. The old server would then demand that of the next hop.
func (t *Transaction) mail(e Envelope) error {
	command := "MAIL FROM:<" + e.From + ">"
	if t.offers("8BITMIME") {
		command += " BODY=8BITMIME"
	}
	if e.Size > 0 && t.offers("SIZE") {
		command += fmt.Sprint(" SIZE=", e.Size)
	}
	if e.UTF8 && t.offers("SMTPUTF8") {
		command += " SMTPUTF8"
	}
	if err := t.client.Text.PrintfLine("%s", command); err != nil {
		return err
	}
	_, _, err := t.client.Text.ReadResponse(250)
	return err
}

// Rcpt asks the old server whether it takes mail for an address.
func (t *Transaction) Rcpt(to string) error {
	if t.broken != nil {
		return t.broken
	}
	return t.answer(t.client.Rcpt(to))
}

// Data sends the message, and returns nil once the old server has taken it. If
// message fails, the old server is left with nothing.
func (t *Transaction) Data(message io.Reader) error {
	if t.broken != nil {
		return t.broken
	}
	w, err := t.client.Data()
	if err != nil {
		return t.answer(err)
	}
	if _, err := io.Copy(w, letter.StrictCRLF(message)); err != nil {
		return t.fail(err)
	}
	return t.answer(w.Close())
}

// Close ends the connection.
func (t *Transaction) Close() {
	if t.broken == nil {
		t.socket.wait = quitTime
		_ = t.client.Quit() // Nothing depends on the answer.
	}
	t.unwatch()
	t.socket.Close()
}

// answer tells a refusal from a failure. A 421 is about the old server's
// connection with us, and not the sender's.
func (t *Transaction) answer(err error) error {
	if err == nil {
		return nil
	}
	if reply, ok := errors.AsType[*textproto.Error](err); ok && reply.Code >= 400 && reply.Code < 600 && reply.Code != 421 {
		text, _, _ := strings.Cut(reply.Msg, "\n")
		return smtpd.Repeat(reply.Code, text)
	}
	return t.fail(err)
}

func (t *Transaction) fail(err error) error {
	t.broken = fmt.Errorf("the old server at %s: %w", t.address, err)
	return t.broken
}
