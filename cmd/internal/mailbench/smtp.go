//go:build unix

package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/textproto"
	"strings"
)

type smtpConn struct {
	*textproto.Conn
	pipelining bool
}

func dialSMTP() (_ *smtpConn, err error) {
	nc, err := dial(*smtpAddr)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			nc.Close()
			err = fmt.Errorf("smtp: %w", err)
		}
	}()
	c := &smtpConn{Conn: textproto.NewConn(nc)}
	if _, _, err := c.ReadResponse(220); err != nil {
		return nil, err
	}
	c.write("EHLO client.example\r\n")
	if err := c.W.Flush(); err != nil {
		return nil, err
	}
	_, extensions, err := c.ReadResponse(250)
	if err != nil {
		return nil, err
	}
	c.pipelining = strings.Contains(extensions, "\nPIPELINING")
	if *useAuth {
		c.write("AUTH PLAIN " + base64.StdEncoding.EncodeToString([]byte("\x00"+*user+"\x00"+*pass)) + "\r\n")
		err = c.expect(235)
	}
	return c, err
}

// write leaves any error to the next flush, which repeats it.
func (c *smtpConn) write(text string) { _, _ = c.W.WriteString(text) }

// send returns once the server has accepted msg.
func (c *smtpConn) send(msg []byte) error {
	envelope := []string{"MAIL FROM:<" + *from + ">\r\n", "RCPT TO:<" + *rcpt + ">\r\n", "DATA\r\n"}
	if c.pipelining {
		envelope = []string{strings.Join(envelope, ""), "", ""}
	}
	for i, code := range []int{250, 25, 354} {
		c.write(envelope[i])
		if err := c.expect(code); err != nil {
			return err
		}
	}
	c.write(string(bytes.ReplaceAll(msg, []byte("\n."), []byte("\n.."))))
	c.write(".\r\n")
	return c.expect(250)
}

func (c *smtpConn) expect(code int) error {
	err := c.W.Flush()
	if err == nil {
		_, _, err = c.ReadResponse(code)
	}
	if err != nil {
		return fmt.Errorf("smtp: %w", err)
	}
	return nil
}

func (c *smtpConn) quit() {
	c.write("QUIT\r\n")
	_ = c.expect(221) // The run is over.
	c.Close()
}
