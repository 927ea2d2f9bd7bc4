package following_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/office"
	"example.org/ums/ua/uatest"
)

func mail(subject string) string {
	return "From: carol@x.example\r\nSubject: " + subject + "\r\n\r\nHello.\r\n"
}

func bring(t *testing.T, i *uatest.Internet, to, subject string) error {
	addressee, err := i.Find(t.Context(), to, 0)
	if err == nil {
		_, err = i.Deliver(t.Context(), office.Incoming{From: "carol@x.example", To: []office.Addressee{addressee}, Mail: strings.NewReader(mail(subject))})
	}
	return err
}

func TestInternetMailAndSharedAddressesLeadOn(t *testing.T) {
	w := newWorld(t)
	alice, amy, internet := w.Alice, w.join(w.A, "amy"), uatest.OpenInternet(t, w.A)
	tatest.Operate(w.A, wire.Share, wire.Shared{Alias: wire.Alias{Name: "help"}, Members: []keys.Name{"alice", "amy"}})
	early := check.Must(internet.Find(t.Context(), before, 0))(t)
	alice.RelocateTo(w.C, "ally")

	_, err := internet.Deliver(t.Context(), office.Incoming{To: []office.Addressee{early}, Mail: strings.NewReader(mail("begun before"))})
	check.Is(t, "mail that was begun before the move", err, wire.Unavailable)
	large := mail("large") + base64.StdEncoding.EncodeToString(uatest.Noise(300<<10))
	id := internet.Bring(t, "Alice+tag@a.example", large, false)
	check.OK(t, bring(t, internet, "help@a.example", "shared"))
	w.Bob.Deliver("sealed", "help@a.example")
	alice.AwaitSubjects(ua.Inbox, "large", "shared", "sealed")
	amy.AwaitSubjects(ua.Inbox, "shared", "sealed")
	check.Equal(t, "the large one", string(alice.MustBody(id)), large)
	check.Equal(t, "who passed it on", alice.MustMessage(id).Via, "")

	w.C.Stop()
	for _, to := range []string{before, "help@a.example"} {
		check.Is(t, "mail while her server is down", bring(t, internet, to, "refused"), wire.Unavailable)
	}
	w.C.Restart()
	check.Eventually(t, "mail goes through again", func() bool { return bring(t, internet, before, "again") == nil })
	alice.RelocateTo(w.B, "al")
	check.Eventually(t, "mail follows a second move", func() bool { return bring(t, internet, before, "second") == nil })
	alice.RelocateTo(w.A, "alicia")
	check.OK(t, bring(t, internet, before, "back"))
	alice.AwaitSubjects(ua.Inbox, "large", "shared", "sealed", "again", "second", "back")
	amy.AwaitSubjects(ua.Inbox, "shared", "sealed")
}

func TestNothingIsLostWhileSheMoves(t *testing.T) {
	w := newWorld(t)
	internet := uatest.OpenInternet(t, w.A)
	const most = 60
	moved, confirmed := make(chan struct{}), make(chan []string)
	go func() {
		var subjects []string
		for i, last := 0, false; i < most && !last; i++ {
			select {
			case <-moved:
				last = true
			default:
			}
			subject := fmt.Sprint("internet ", i)
			if err := bring(t, internet, before, subject); err == nil {
				subjects = append(subjects, subject)
			} else if wire.Final(err) {
				t.Errorf("%s has bounced: %v", subject, err)
			}
			subject = fmt.Sprint("sealed ", i)
			if _, err := w.Bob.Send(t.Context(), ua.Draft{To: []string{before}, Subject: subject, Text: strings.NewReader("Hello.")}); err != nil {
				t.Errorf("%s was not sent: %v", subject, err)
			}
			subjects = append(subjects, subject)
		}
		confirmed <- subjects
	}()
	err := w.Alice.TryMove(w.C, w.C.AddUser("ally"))
	close(moved)
	want := <-confirmed
	check.OK(t, err)
	check.OK(t, bring(t, internet, before, "afterwards"))
	w.Bob.MustSync()
	w.Alice.AwaitSubjects(ua.Inbox, append(want, "afterwards")...)
	check.Equal(t, "a warning about a key", w.Bob.Warned("key"), false)
}
