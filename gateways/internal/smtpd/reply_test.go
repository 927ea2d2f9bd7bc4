package smtpd_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/emersion/go-smtp"

	"example.org/ums/gateways/internal/smtpd"
	"example.org/ums/ta/wire"
)

func TestReplies(t *testing.T) {
	const local = "451 [4 3 0] The mail system cannot do that just now; try again later"
	for _, tc := range []struct {
		err  error
		want string
	}{
		{fmt.Errorf("for bob: %w", wire.NotFound.Errorf("no such user")), "550 [5 1 1] for bob: no such user"},
		{wire.Full.Errorf("full\r\n250 é\x1b"), "452 [4 2 2] full  250 ? "},
		{wire.DiskFull.Errorf("/var is full"), "452 [4 3 1] The server is out of space; try again later"},
		{wire.TooLarge.Errorf("%s", strings.Repeat("x", 999)), "552 [5 3 4] " + strings.Repeat("x", 480)},
		{&wire.Error{Kind: wire.Invalid, Message: "no", Status: "5.7.26"}, "550 [5 7 26] no"},
		{&wire.Error{Kind: wire.Invalid, Message: "no", Status: "2.0.0"}, "550 [5 5 4] no"},
		{wire.Unavailable.Errorf("10.0.0.1 is down"), local},
		{errors.New("a secret"), local},
		{fmt.Errorf("a secret: %w", &smtp.SMTPError{Code: 554, Message: "a\nb"}), "554 [5 0 0] a b"},
		{smtpd.Repeat(450, "4.7.1 later"), "450 [4 7 1] later"},
		{smtpd.Repeat(450, "5.7.1 later"), "450 [4 0 0] later"},
	} {
		reply := smtpd.Reply(tc.err)
		if got := fmt.Sprintf("%d %d %s", reply.Code, reply.EnhancedCode, reply.Message); got != tc.want {
			t.Errorf("%q gives %q, want %q", tc.err, got, tc.want)
		}
	}
}
