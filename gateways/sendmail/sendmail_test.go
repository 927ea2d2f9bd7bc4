package sendmail

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

// alice is also a member of support@a.example, which only her server knows.
type alice struct{ offline bool }

func (alice) Address() keys.Address { return "alice@a.example" }

func (a alice) MaySendAs(_ context.Context, address string) error {
	switch {
	case address == "alice@a.example" || address == "alice+git@a.example":
		return nil
	case a.offline:
		return ua.ErrOffline
	case address == "support@a.example":
		return nil
	}
	return wire.Denied
}

// CheckRecipient knows of no user root.
func (a alice) CheckRecipient(_ context.Context, address string) error {
	if address == "root@a.example" && !a.offline {
		return wire.NotFound
	}
	return nil
}

func TestPrepare(t *testing.T) {
	const own = "From: <alice@a.example>\r\n"
	bob := []string{"bob@b.example"}
	for title, c := range map[string]struct {
		Invocation
		input, envelope, mail string
	}{
		"cron": {
			Invocation{To: []string{"root"}, FullName: "CronDaemon", KeepDots: true},
			"From: root (Cron Daemon)\nTo: root\nSubject: job\n\nout\n.\nmore\n",
			"alice@a.example > postmaster@a.example",
			"From: \"Cron Daemon\" <alice@a.example>\r\nSubject: job\nTo: <root@a.example>\r\n\nout\n.\nmore\n",
		},
		"git, whose header stays as it is": {
			Invocation{To: bob, From: "alice+git@a.example"},
			"To: bob@b.example\nfrom:  Alice  <alice@a.example>\n\nFrom 1234 Mon Sep 17\n",
			"alice+git@a.example > bob@b.example",
			"To: bob@b.example\nfrom:  Alice  <alice@a.example>\n\nFrom 1234 Mon Sep 17\n",
		},
		"PHP": {
			Invocation{Extract: true, To: []string{"x@c.example, Y <y@localhost>"}, From: "www-data@host.example", FullName: "Café shop"},
			"To: \"B, ob\" <bob@b.example>\r\nCc: team: c@c.example;\r\nBcc: d@d.example\r\n\r\ntext",
			"alice@a.example > x@c.example y@a.example bob@b.example c@c.example d@d.example",
			"From: =?utf-8?q?Caf=C3=A9_shop?= <alice@a.example>\r\nTo: \"B, ob\" <bob@b.example>\r\nCc: team: c@c.example;\r\nBcc: d@d.example\r\n\r\ntext",
		},
		"mail that is sent on": {
			Invocation{Extract: true},
			"Resent-From: me@host.example\nResent-To: bob@b.example\nFrom: Carol <c@c.example>\nSender: list@c.example\nTo: old@c.example\n\n",
			"alice@a.example > bob@b.example",
			"Resent-From: <alice@a.example>\r\nSender: <alice@a.example>\r\nFrom: \"Carol\" <alice@a.example>\r\nResent-To: bob@b.example\nTo: old@c.example\n\n",
		},
		"bare names before a full one": {
			Invocation{Extract: true, To: []string{"adm (Admin), Y <y@c.example>"}},
			"To: root, www-data, Jane <j@c.example>\nCc: Doe, John <d@c.example>, \"a, b, c\" <e@c.example>\nBcc: log, L <l@c.example>\n\n",
			"alice@a.example > adm@a.example y@c.example postmaster@a.example www-data@a.example j@c.example d@c.example e@c.example log@a.example l@c.example",
			own + "Cc: Doe, John <d@c.example>, \"a, b, c\" <e@c.example>\nBcc: log, L <l@c.example>\n" +
				"To: <root@a.example>, <www-data@a.example>, \"Jane\" <j@c.example>\r\n\n",
		},
		"a shared address":  {Invocation{To: bob, From: "support"}, "\nhi", "support@a.example > bob@b.example", "From: <support@a.example>\r\n\nhi"},
		"the null sender":   {Invocation{To: bob, From: "<>"}, "", " > bob@b.example", own},
		"two authors":       {Invocation{To: bob}, "From: alice@a.example\nFrom: boss@a.example\n\n", "", own + "\n"},
		"a misleading name": {Invocation{To: bob, FullName: "Boss <boss@a.example>"}, "", "", own},
		"no header":         {Invocation{To: bob}, "two words\nFrom: me\n", "", own + "\r\ntwo words\nFrom: me\n"},
		"indented text":     {Invocation{To: bob}, "  total 3\n", "", own + "\r\n  total 3\n"},
		"an mbox":           {Invocation{To: bob}, "From root  Fri Jan  1 02:00:00 2027\nSubject: s\n\nhi\n", "", own + "Subject: s\n\nhi\n"},
		"text that is none": {Invocation{To: bob}, "From here on\n", "", own + "\r\nFrom here on\n"},
		"a lone dot":        {Invocation{To: bob}, "Subject: s\n\n..\n. \n.\r\nlost\n", "", own + "Subject: s\n\n..\n. \n"},
		"a name with lines": {Invocation{To: bob, FullName: "A\r\nBcc: x@c.example"}, "", "", "From: \"A Bcc: x@c.example\" <alice@a.example>\r\n"},
	} {
		s, err := c.Prepare(t.Context(), alice{}, strings.NewReader(c.input))
		if err != nil {
			t.Errorf("%s: %v", title, err)
			continue
		}
		if c.envelope == "" {
			c.envelope = "alice@a.example > bob@b.example"
		}
		mail, err := io.ReadAll(s.Mail)
		if envelope := s.From + " > " + strings.Join(s.To, " "); err != nil || envelope != c.envelope || string(mail) != c.mail || !s.Queue {
			t.Errorf("%s: got %s, %v\n%q, want\n%q", title, envelope, err, mail, c.mail)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, c := range map[string]struct {
		Invocation
		input string
	}{
		"no recipient":      {Invocation{}, "To: bob@b.example\n"},
		"there is no":       {Invocation{Extract: true}, "To: undisclosed-recipients:;\n"},
		"is not an address": {Invocation{To: []string{"Bob Smith"}}, ""},
		"longer than":       {Invocation{Extract: true}, strings.Repeat("To: bob@b.example\n", 100_000)},
	} {
		if _, err := c.Prepare(t.Context(), alice{}, strings.NewReader(c.input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestOfflineOnlyASharedAddressIsInDoubt(t *testing.T) {
	v := Invocation{To: []string{"bob@b.example"}}
	for from, want := range map[string]error{"root": nil, "root@host.a.example": nil, "support@a.example": ua.ErrOffline} {
		if _, err := v.Prepare(t.Context(), alice{offline: true}, strings.NewReader("From: "+from+"\n")); !errors.Is(err, want) {
			t.Errorf("from %s: %v", from, err)
		}
	}
}

func TestADotThatEndsALongLineEndsNothing(t *testing.T) {
	text := strings.Repeat("x", 64<<10) + ".\nmore\n"
	if err := iotest.TestReader(message(strings.NewReader(text+"."), false), []byte(text)); err != nil {
		t.Error(err)
	}
}

func TestBrokenInputIsNoEnd(t *testing.T) {
	broken := errors.New("broken")
	if _, err := io.ReadAll(message(io.MultiReader(strings.NewReader("a\n."), iotest.ErrReader(broken)), false)); !errors.Is(err, broken) {
		t.Error(err)
	}
}

// Whatever is prepared names the user, plainly, as its one author.
func FuzzPrepare(f *testing.F) {
	f.Add("From: root (Cron Daemon)\nTo: root\n\ntext\n.\n", "Name")
	f.Add("From: \"=?utf-8?q?=3Cx@y=3E?=\" <x@y>\nSender: z\n", "=?utf-8?q?=3Cx@y=3E?=")
	f.Fuzz(func(t *testing.T, input, name string) {
		s, err := Invocation{To: []string{"bob"}, FullName: name}.Prepare(t.Context(), alice{}, strings.NewReader(input))
		if err != nil {
			t.Skip(err)
		}
		block, _, err := letter.ReadBlock(s.Mail)
		if err != nil {
			t.Skip(err)
		}
		from := block.Mailboxes("From")
		if len(from) != 1 || (alice{}).MaySendAs(t.Context(), from[0].Address) != nil {
			t.Errorf("the authors are %q in %q", from, block.Bytes())
		}
	})
}
