package load

import (
	"errors"
	"io"
	"net/smtp"
	"net/textproto"

	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/ergochat/irc-go/ircmsg"

	"example.org/ums/cmd/internal/e2e/campaign/ledger"
	"example.org/ums/cmd/internal/e2e/campaign/topology"
)

// confirm records a message as confirmed, unless that went wrong.
func confirm(m *ledger.Message, err error) error {
	if err == nil {
		m.Record(ledger.Confirmed)
	}
	return err
}

// mailer speaks SMTP.
type mailer struct{ *smtp.Client }

func openSMTP(w *topology.World, address string) (mailer, error) {
	conn, err := w.Dial(address)
	if err != nil {
		return mailer{}, err
	}
	client, err := smtp.NewClient(conn, "127.0.0.1")
	return mailer{client}, err
}

func openSubmission(w *topology.World, u *topology.User) (session, error) {
	c, err := openSMTP(w, u.Doors.SMTP)
	if err != nil {
		return nil, err
	}
	if err := c.Auth(smtp.PlainAuth("", u.Address, u.Password, "127.0.0.1")); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c mailer) send(batch []*ledger.Message) error {
	m := batch[0]
	if err := c.Mail(m.From); err != nil {
		return err
	}
	if err := c.Rcpt(m.To); err != nil {
		return err
	}
	data, err := c.Data()
	if err == nil {
		_, err = io.WriteString(data, m.Mail("To", m.To))
	}
	if err != nil {
		return err
	}
	return confirm(m, data.Close())
}

// deferred reports whether an SMTP server has said to try again. One that has said
// nothing may have been about to say 250.
func deferred(err error) bool {
	reply, ok := errors.AsType[*textproto.Error](err)
	return ok && (reply.Code == 451 || reply.Code == 452)
}

// folders saves mail by IMAP.
type folders struct{ *imapclient.Client }

func openFolders(u *topology.User) (session, error) {
	client, err := u.IMAP()
	return folders{client}, err
}

func (c folders) send(batch []*ledger.Message) error {
	m := batch[0]
	mail := m.Mail("To", m.From)
	command := c.Append(m.To, int64(len(mail)), nil)
	_, unwritten := io.WriteString(command, mail)
	unclosed := command.Close()
	_, err := command.Wait()
	return confirm(m, errors.Join(err, unwritten, unclosed))
}

// chat takes the echo of a line as its confirmation.
type chat struct{ topology.IRC }

func openChat(u *topology.User) (session, error) {
	client, err := u.IRC()
	return chat{client}, err
}

func (c chat) send(batch []*ledger.Message) error {
	var lines []string
	said := map[string]*ledger.Message{}
	for _, m := range batch {
		lines, said[m.Text()] = append(lines, "PRIVMSG #"+m.To+" :"+m.Text()), m
	}
	var refused error
	err := c.Exchange(func(heard ircmsg.Message) {
		if len(heard.Params) == 0 {
			return
		}
		switch text := heard.Params[len(heard.Params)-1]; {
		case heard.Command == "PRIVMSG" && said[text] != nil:
			said[text].Record(ledger.Confirmed)
		case heard.Command[0] == '4':
			refused = errors.New(text)
		}
	}, lines...)
	return errors.Join(err, refused)
}

// news posts by NNTP.
type news struct{ *textproto.Conn }

func openNews(w *topology.World, u *topology.User) (session, error) {
	conn, err := w.Dial(u.Doors.NNTP)
	if err != nil {
		return nil, err
	}
	c := news{textproto.NewConn(conn)}
	if _, _, err = c.ReadCodeLine(20); err == nil {
		err = c.ask(381, "AUTHINFO USER "+u.Address)
	}
	if err == nil {
		err = c.ask(281, "AUTHINFO PASS "+u.Password)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c news) ask(code int, lines string) error {
	err := c.PrintfLine("%s", lines)
	if err == nil {
		_, _, err = c.ReadCodeLine(code)
	}
	return err
}

func (c news) send(batch []*ledger.Message) error {
	m := batch[0]
	if err := c.ask(340, "POST"); err != nil {
		return err
	}
	return confirm(m, c.ask(240, m.Mail("Newsgroups", "ums."+m.To)+".")) // No line of a text starts with a dot.
}
