package compose_test

import (
	"errors"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestEachRecipientGoesSealedWhereUmsReachesThem(t *testing.T) {
	w := uatest.NewWorld(t)
	net := uatest.OpenInternet(t, w.A)
	to := []string{"bob+plans@b.example", "Bob@b.example", "Carol@c.example", "list=x@c.example", "old@b.example"}
	sent := w.Alice.MustAwait(w.Alice.SubmitText("Bcc: Carol@c.example,\n old@b.example\n"+uatest.FromAlice, to...))
	w.Alice.OK(sent.Err())
	check.Equal(t, "what went out", net.Carried(t, to[2:]...), "<alice@a.example>\n"+uatest.FromAlice)
	for _, d := range sent.Deliveries {
		check.Equal(t, d.To+" is unsealed", d.Internet, !strings.HasPrefix(d.To, "bob"))
	}
	w.Bob.Has(ua.Inbox, "Plans")
	check.Equal(t, "what Bob got", string(w.Bob.MustBody(sent.ID)), uatest.FromAlice)
	w.Alice.Has(ua.Sent, "Plans")
}

func TestASharedAddressIsReachedSealed(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := uatest.Join(t, w.B, w.B.AddUser("carol"))
	tatest.Operate(w.B, wire.Share, wire.Shared{Alias: wire.Alias{Name: "support"}, Members: []keys.Name{"bob", "carol"}})
	tatest.Operate(w.B, wire.AddDomain, "b2.example")
	w.Alice.Deliver("Help", "support@b.example", "bob@b.example")
	carol.Deliver("Hello", "bob@b2.example")
	w.Bob.Has(ua.Inbox, "Help", "Hello")
	carol.Has(ua.Inbox, "Help")

	// It is looked up only once the server is back.
	w.Peering.Cut()
	w.Alice.Start("Later", "support+x@b.example")
	w.Peering.Heal()
	check.Eventually(t, "it has come", func() bool { w.Alice.MustSync(); carol.MustSync(); return len(carol.MustList(ua.Inbox)) == 2 })
}

func TestAFailureComesBackAsOneDeliveryReport(t *testing.T) {
	w := uatest.NewWorld(t)
	uatest.OpenInternet(t, w.A)
	phone := w.Alice.Another()
	if err := w.Alice.MustAwait(w.Alice.SubmitText(uatest.FromAlice, "nobody@c.example", "carol@c.example")).Err(); !errors.Is(err, wire.NotFound) {
		t.Fatalf("got %v", err)
	}
	phone.Has(ua.Inbox, "Undelivered: Plans")
	w.Alice.Has(ua.Inbox, "Undelivered: Plans")
	report := w.Alice.MustMail(w.Alice.MustList(ua.Inbox)[0].ID)
	for _, want := range []string{"report-type=delivery-status", "Final-Recipient: rfc822; nobody@c.example", "Status: 5.1.1", "Diagnostic-Code: smtp; 550 5.1.1", "<1@a.example>"} {
		if !strings.Contains(report, want) {
			t.Errorf("no %q in\n%s", want, report)
		}
	}
}

func TestInternetMailIsNeverVerified(t *testing.T) {
	w := uatest.NewWorld(t)
	net := uatest.OpenInternet(t, w.B)
	w.Alice.Deliver("Sealed", w.Bob.Addr())
	forged := net.Bring(t, "Bob+shop@b.example", uatest.FromAlice, false)
	net.Bring(t, "bob@b.example", uatest.About("Pills"), true)
	w.Bob.Has(ua.Inbox, "Sealed", "Plans")
	w.Bob.Has(ua.Junk, "Pills")
	if m := w.Bob.MustMessage(forged); m.From != w.Alice.Address() || m.Trust != ua.Unsigned || m.Via != "" {
		t.Errorf("got %+v", m)
	}
	check.Equal(t, "the mail", w.Bob.MustMail(forged), "Delivered-To: Bob+shop@b.example\r\n"+uatest.FromAlice)

	// Passing it on makes it no more Alice's.
	w.Bob.Delivered(w.Bob.Forward(w.Bob.Ctx, forged, ua.Draft{To: []string{w.Alice.Addr()}}))
	w.Alice.MustSync()
	if m := w.Alice.MustMessage(forged); m.Trust != ua.Unsigned || m.Via != w.Bob.Address() || !strings.Contains(w.Alice.MustMail(forged), `Reply-To: "passed on by bob@b.example, not signed`) {
		t.Errorf("got %+v", m)
	}
}

func TestABlockRefusesOnlyLaterInternetMail(t *testing.T) {
	w := uatest.NewWorld(t)
	net := uatest.OpenInternet(t, w.B)
	net.Bring(t, "bob@b.example", uatest.About("Before"), false)
	w.Bob.OK(w.Bob.Block("carol@c.example"))
	net.Bring(t, "bob@b.example", uatest.About("After"), false)
	w.Bob.MustSync()
	for _, d := range []*uatest.Device{w.Bob, w.Bob.Recovered()} {
		d.Has(ua.Inbox, "Before")
		d.Has(ua.Refused, "After")
	}
}

func TestAnsweringAndPassingOnInternetMail(t *testing.T) {
	w := uatest.NewWorld(t)
	net := uatest.OpenInternet(t, w.B)
	id := net.Bring(t, "bob@b.example", "Reply-To: desk@c.example\r\nMessage-ID: <9@c.example>\r\n"+uatest.About("Order"), false)
	w.Bob.MustSync()
	w.Bob.Delivered(w.Bob.Reply(w.Bob.Ctx, id, ua.Draft{Text: strings.NewReader("Yes")}))
	if got := net.Carried(t, "desk@c.example"); !strings.Contains(got, "In-Reply-To: <9@c.example>") {
		t.Errorf("the answer is %q", got)
	}
	w.Bob.Delivered(w.Bob.Forward(w.Bob.Ctx, id, ua.Draft{To: []string{"dave@d.example"}}))
	if got := net.Carried(t, "dave@d.example", "desk@c.example"); !strings.Contains(got, "Subject: Fwd: Order") || !strings.Contains(got, "message/rfc822") {
		t.Errorf("what was passed on is %q", got)
	}
	w.Bob.Delivered(check.Must(w.Bob.SendTexts(w.Bob.Ctx, []string{"eve@e.example"}, "Alert", "Disk full"))(t)[0], nil)
	if got := net.Carried(t, "eve@e.example", "dave@d.example", "desk@c.example"); !strings.Contains(got, "\r\n\r\nDisk full") {
		t.Errorf("the line is %q", got)
	}
}

func TestEachTagOfAnInternetAddressGetsMailWrittenOffline(t *testing.T) {
	w := uatest.NewWorld(t)
	net := uatest.OpenInternet(t, w.A)
	w.A.Stop()
	sent := w.Alice.Start("Hello", "tickets+1@c.example", "tickets+2@c.example")
	w.A.Restart()
	w.Alice.Reopen()
	w.Alice.Delivered(sent, nil)
	w.Alice.Has(ua.Inbox)
	net.Carried(t, "tickets+1@c.example", "tickets+2@c.example")
}
