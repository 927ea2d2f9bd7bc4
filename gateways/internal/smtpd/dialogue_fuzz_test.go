package smtpd

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"example.org/ums/gateways/door"
	"example.org/ums/internal/check"
)

// script is a client that says its piece and leaves.
type script struct {
	net.Conn
	says  io.Reader
	heard bytes.Buffer
}

func (s *script) Read(p []byte) (int, error)     { return s.says.Read(p) }
func (s *script) Write(p []byte) (int, error)    { return s.heard.Write(p) }
func (*script) Close() error                     { return nil }
func (*script) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*script) SetReadDeadline(time.Time) error  { return nil }
func (*script) SetWriteDeadline(time.Time) error { return nil }

// taker is a session that takes every whole message.
type taker struct{ addresses, messages []string }

func (k *taker) Mail(ctx context.Context, from string, _ *smtp.MailOptions) error {
	return k.Rcpt(ctx, from)
}

func (k *taker) Rcpt(_ context.Context, to string) error {
	k.addresses = append(k.addresses, to)
	return nil
}

func (k *taker) Data(_ context.Context, message io.Reader) error {
	whole, err := io.ReadAll(message)
	if err == nil {
		k.messages = append(k.messages, string(whole))
	}
	return err
}

func (*taker) Reset() {}
func (*taker) Close() {}

const envelope = "EHLO a\r\nMAIL FROM:<a@b>\r\nRCPT TO:<c@d>\r\n"

func play(says string) (taken *taker, heard string) {
	taken, client := new(taker), &script{says: strings.NewReader(says)}
	server := New(Config{Hostname: "mx", Open: func(*Client) Session { return taken }})
	defer server.Close()
	server.serve(client, door.Door{})
	return taken, client.heard.String()
}

// Whatever a client says, it hears only replies, and no control character reaches
// the session. The same bytes in chunks are a message, and never commands.
func FuzzDialogue(f *testing.F) {
	for _, seed := range []string{"DATA\r\na\r\n.\r\nQUIT\r\n", "BDAT 1\r\naRSET\r\nBDAT 2 LAST\r\nbc", "RCPT TO:<\x00@d>\nbdat -1\n", envelope} {
		f.Add(seed, uint8(3))
	}
	replies := regexp.MustCompile(`^([2-5]\d\d[ -][^\n]*\r\n)+$`)
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		taken, heard := play(envelope + text)
		check.Equal(t, "only replies in "+heard, replies.MatchString(heard), true)
		if all := strings.Join(taken.addresses, " "); strings.ContainsFunc(all, isControl) {
			t.Errorf("the addresses are %q", all)
		}
		chunks := []byte(envelope)
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			chunks = fmt.Appendf(chunks, "BDAT %d\r\n%s", len(piece), piece)
		}
		if taken, _ = play(string(chunks) + "BDAT 0 LAST\r\n"); !slices.Equal(taken.messages, []string{text}) {
			t.Errorf("the messages are %q", taken.messages)
		}
	})
}
