package milter

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/emersion/go-milter"

	"example.org/ums/gateways/internal/smtpd"
)

const (
	dialTime = 10 * time.Second
	// answerTime leaves room for a virus scan.
	answerTime = 2 * time.Minute

	// offered is all of version 2 of the protocol, which go-milter needs in order
	// to speak to older filters. Some will not start without the right to make
	// changes that they seldom ask for.
	offered = milter.OptAddHeader | milter.OptChangeBody | milter.OptAddRcpt | milter.OptRemoveRcpt |
		milter.OptChangeHeader | milter.OptQuarantine
	skippable = milter.OptNoConnect | milter.OptNoHelo | milter.OptNoMailFrom | milter.OptNoRcptTo |
		milter.OptNoBody | milter.OptNoHeaders | milter.OptNoEOH
)

var (
	errRejected = smtpd.Refuse(550, "5.7.1", "Refused by the mail filter")
	errDeferred = smtpd.Refuse(451, "4.7.1", "Deferred by the mail filter; try again later")
)

// filter is the session with one filter.
type filter struct {
	address string
	socket  net.Conn
	unwatch func() bool
	session *milter.ClientSession
	outcome *Outcome
	// accepted says that it wants to hear no more of this message.
	accepted bool
	// broken is why the session can no longer be trusted to be in step.
	broken error
}

func dial(ctx context.Context, address string, outcome *Outcome) (*filter, error) {
	f, network := &filter{address: address, outcome: outcome}, "tcp"
	if strings.Contains(address, "/") {
		network = "unix"
	}
	var err error
	if f.socket, err = (&net.Dialer{Timeout: dialTime}).DialContext(ctx, network, address); err != nil {
		return nil, f.fail(err)
	}
	f.unwatch = context.AfterFunc(ctx, func() { f.socket.Close() })
	f.session, err = milter.NewClientWithOptions(network, address, milter.ClientOptions{
		Dialer: f, ReadTimeout: answerTime, WriteTimeout: answerTime, ActionMask: offered, ProtocolMask: skippable,
	}).Session()
	if err != nil {
		defer f.close()
		return nil, f.fail(err)
	}
	return f, nil
}

// Dial hands the library the socket, which it does not always close.
func (f *filter) Dial(_, _ string) (net.Conn, error) { return f.socket, nil }

func (f *filter) close() {
	if f.broken == nil {
		_ = f.session.Close() // The message's fate is settled.
	}
	f.unwatch()
	f.socket.Close()
}

func (f *filter) fail(err error) error {
	f.broken = fmt.Errorf("the milter at %s: %w", f.address, err)
	return f.broken
}

func (f *filter) listening() bool { return !f.accepted && !f.outcome.Discard }

// step sends macros, if any, and a command, unless the filter has heard enough.
func (f *filter) step(code milter.Code, macros []string, command func() (*milter.Action, error)) error {
	if f.broken != nil || !f.listening() {
		return f.broken
	}
	if macros != nil {
		if err := f.session.Macros(code, macros...); err != nil {
			return f.fail(err)
		}
	}
	action, err := command()
	if err != nil {
		return f.fail(err)
	}
	switch action.Code {
	case milter.ActAccept:
		f.accepted = true
	case milter.ActDiscard:
		f.outcome.Discard = true
	case milter.ActReject:
		return errRejected
	case milter.ActTempFail:
		return errDeferred
	case milter.ActReplyCode:
		if class := action.SMTPCode / 100; class != 4 && class != 5 {
			return f.fail(fmt.Errorf("%d is not a code of refusal", action.SMTPCode))
		}
		// A filter doubles each percent sign, for the sake of Sendmail's printf.
		text, _, _ := strings.Cut(strings.ReplaceAll(action.SMTPText, "%%", "%"), "\r\n")
		return smtpd.Repeat(action.SMTPCode, text)
	}
	return nil
}

// begin sends what comes before the recipients, with the macros that Postfix sends.
func (f *filter) begin(e Envelope, id string) error {
	ip, family := e.Client.Addr(), milter.FamilyInet
	if ip.Is6() {
		family = milter.FamilyInet6
	}
	literal := "[" + ip.String() + "]"
	name := cmp.Or(e.ClientName, "unknown")
	err := f.step(milter.CodeConn, []string{
		"j", e.Hostname, "{daemon_name}", "ums", "v", "ums", "_", name + " " + literal,
		"{client_addr}", ip.String(), "{client_port}", strconv.Itoa(int(e.Client.Port())), "{client_name}", name,
	}, func() (*milter.Action, error) {
		return f.session.Conn(cmp.Or(e.ClientName, literal), family, e.Client.Port(), ip.String())
	})
	if err != nil {
		return err
	}
	var secure []string
	if e.TLS != nil {
		version := strings.Replace(tls.VersionName(e.TLS.Version), " ", "v", 1)
		secure = []string{"{tls_version}", version, "{cipher}", tls.CipherSuiteName(e.TLS.CipherSuite)}
	}
	if err := f.step(milter.CodeHelo, secure, func() (*milter.Action, error) { return f.session.Helo(e.Helo) }); err != nil {
		return err
	}
	return f.step(milter.CodeMail, []string{"i", id, "{mail_addr}", e.From}, func() (*milter.Action, error) {
		return f.session.Mail(e.From, nil)
	})
}

func (f *filter) rcpt(to string) error {
	return f.step(milter.CodeRcpt, []string{"{rcpt_addr}", to}, func() (*milter.Action, error) { return f.session.Rcpt(to, nil) })
}
